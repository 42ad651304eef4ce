"""onnxruntime's exceptions. Each is also an omlite.Error."""

from omlite._types import Error


class Fail(Error):
    pass


class InvalidArgument(Error):
    pass


class InvalidGraph(Error):
    pass


class InvalidProtobuf(Error):
    pass


class NoSuchFile(Error):
    pass


class NotImplemented(Error):
    pass


class RuntimeException(Error):
    pass
