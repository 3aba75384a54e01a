"""Regions through carm's Python module. The interpreter does one FLOP for each += of floats."""

import carm


def add(count: int) -> float:
    total = 0.0
    for _ in range(count):
        total += 1.0
    return total


@carm.region("named")
def with_name(count: int) -> float:
    return add(count)


@carm.region
def bare() -> None:
    add(10)
    raise KeyError


def refuses(error: type, call: object) -> bool:
    try:
        call()
    except error:
        return True
    return False


with carm.region("grün"):
    assert with_name(count=100) == 100 and with_name.__name__ == "with_name"
    add(1000)
assert refuses(KeyError, bare)
carm.begin("by hand")
add(1)
carm.end("by hand")
assert refuses(TypeError, lambda: carm.region(3))
assert refuses(ValueError, lambda: carm.begin("a\0b"))
assert refuses(TypeError, lambda: carm.region(lambda: (yield)))
print(carm.is_active())
