"""A model, and its file."""

from coding_app.engine.models.model import Model, chart_keys
from coding_app.engine.models.model_file import FORMAT_VERSION, load_model, save_model, signal_kinds
from coding_app.engine.models.upgrades import upgrade_fit

__all__ = ["FORMAT_VERSION", "Model", "chart_keys", "load_model", "save_model", "signal_kinds", "upgrade_fit"]
