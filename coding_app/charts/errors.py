from coding_app.common.errors import InputError


class Conflict(InputError):
    """The request was sound, but the chart is no longer as the caller believed."""


class ChartConflict(Conflict):
    """A chart's id is taken by a chart with other content."""
