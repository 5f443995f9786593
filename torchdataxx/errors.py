"""The exception that a pipeline raises."""


class PipelineError(RuntimeError):
    """A stage failed on an item. The original exception is the `__cause__`.

    `stage`, `key` and `path` say where; those that are not known are empty.
    """

    def __init__(self, message: str, stage: str = "", key: str = "", path: str = "") -> None:
        super().__init__(message)
        self.stage = stage
        self.key = key
        self.path = path
