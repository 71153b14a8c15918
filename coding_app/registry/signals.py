from django.dispatch import Signal

# Sent with `version` when a model is activated or the active model's thresholds move. Receivers run inside that
# transaction, so whatever they enqueue commits with it.
active_model_changed = Signal()
