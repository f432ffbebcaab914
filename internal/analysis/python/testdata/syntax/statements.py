"""Syntax that a scanner may misread: parser.add_argument("--in-docstring")."""
from . import (a, b as c,)
from ..d.e import *
import f.g as h, i

# parser.add_argument("--in-comment")
parser.add_argument('--' "joined", r'-\r', "-\x65", help=f"{x!r:>{width}} {{ {y['#']}" '}')
parser \
    .add_argument("""--triple""", type=lambda text, *, base=10: int(text, base), default=1e-3)


@decorators[0].wrap(1, *rest, key=2, **more)
class Options(Base, metaclass=Meta):
    plain: int; second: "list[int]" = [i async for i in x if i not in y if i is not None]
    match: bool = not -1 ** 2 < x[1:, ::2, ...] <= 3
    type: str = {**a, "b": {c for c in d}, **e}

    async def run(self, a, /, b=(1,), *args: int, c, **kwargs) -> None:
        async with a as (b, c), d:
            x = yield
            first, *rest = await b, (yield from c)
        try: parser.add_argument("--one-line")
        except (A, B) as error: raise C from error
        else: del a[0], b.c
        finally: x //= 2
        while (line := read()) != "":
            for i, (j, k) in a, b:
                continue
        else:
            return lambda: parser.add_argument("--in-lambda")


match command:
    case {"a": [1, *_]} if x > 0:
        parser.add_argument("--in-case")
    case _: pass
if a:
	parser.add_argument("--after-tab")
elif b: pass
with (open(a) as b, open(c) as d): click.option("-v", "--verbose")
