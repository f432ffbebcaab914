type Pair[T] = tuple[T, T]


class Box[T: int]:
    item: T

    def get[U](self, *args: *Ts):
        parser.add_argument("--after-f-string", help=f"{names["key"]} {f"{1}"}")
