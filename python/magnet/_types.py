import os
from typing import Any, Literal, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = str | bytes
Language: TypeAlias = Literal["java", "c", "cpp", "python"]
View: TypeAlias = Literal["ast", "cfg", "dfg", "semantic"]
Row: TypeAlias = dict[str, Any]
