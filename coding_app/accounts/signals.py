from django.dispatch import Signal

# Sent with `user` and `actor`, inside the transaction that deactivates the user.
user_deactivated = Signal()
