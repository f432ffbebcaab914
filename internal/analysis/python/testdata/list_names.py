"""Print as JSON the option names and class fields of each Python file in a directory. Files are parsed, never run."""

import ast
import json
import sys
import warnings
from pathlib import Path


def list_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("add_argument", "option"):
            yield from (a.value for a in node.args if isinstance(a, ast.Constant) and isinstance(a.value, str))
        elif isinstance(node, ast.ClassDef):
            fields = (s.target for s in node.body if isinstance(s, ast.AnnAssign))
            yield from (f"{node.name}.{target.id}" for target in fields if isinstance(target, ast.Name))


warnings.simplefilter("ignore")
names = {}
for path in Path(sys.argv[1]).rglob("*.py"):
    try:
        names[str(path)] = sorted(list_names(ast.parse(path.read_bytes())))
    except (SyntaxError, OSError):
        pass  # Python 2, syntax that is newer than this interpreter, or a dangling link
json.dump(names, sys.stdout)
