"""The sizes past which a declaration is refused, so that no input takes long to fail."""

FILE_BYTES = 16 * 2**20
YAML_DEPTH = 32
YAML_VALUES = 1_000_000
EXPRESSION_LENGTH = 1_000
EXPRESSION_DEPTH = 16
TYPE_PARTS = 256
ARGUMENTS = 64
OVERLOADS = 256
NAME_LENGTH = 200
ARRAY_RANK = 8
