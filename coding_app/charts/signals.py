from django.dispatch import Signal

# Sent with `charts`, which people have worked on, inside the transaction that replaces their suggestions.
rescored = Signal()
