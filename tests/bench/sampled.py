"""The work that python3.11d does while it is sampled. It never ends."""
import ast
import itertools
import json
import re
import zlib
from pathlib import Path

for path in itertools.cycle(sorted(Path(ast.__file__).parent.glob("*.py"))):
    source = path.read_text(encoding="utf-8")
    tree = ast.parse(source)
    compile(tree, path, "exec")
    words = sorted(re.findall(r"\w+", ast.unparse(tree)))
    json.loads(zlib.decompress(zlib.compress(json.dumps(words).encode())))
