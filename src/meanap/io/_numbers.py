"""Decimal text to the very float that `float()` gives, for kernels that tokenise text."""

import cython
from cython.cimports.cpython.float import PyFloat_FromString
from cython.cimports.libc.math import NAN, ldexp

LOWEST_POWER = cython.declare(cython.int, -290)
HIGHEST_POWER = cython.declare(cython.int, 280)
EXACT_POWERS = cython.declare(cython.double[23], [float(f"1e{power}") for power in range(23)])
# Ten to a power is a little more than its leading 64 bits times two to its shift.
POWER_BITS = cython.declare(cython.ulonglong[571])
POWER_SHIFT = cython.declare(cython.int[571])


def _tabulate_powers() -> None:
    numerator, denominator = 1 << 1100, int("1" + "0" * -LOWEST_POWER)
    for index in range(HIGHEST_POWER - LOWEST_POWER + 1):
        scaled = numerator // denominator
        spare = scaled.bit_length() - 64
        POWER_BITS[index] = scaled >> spare
        POWER_SHIFT[index] = spare - 1100
        numerator *= 10


_tabulate_powers()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def digit_at(text: cython.p_const_uchar) -> cython.uint:
    """The digit's value; above 9 for any other byte."""
    return cython.cast(cython.uint, text[0]) - ord("0")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def high_product(left: cython.ulonglong, right: cython.ulonglong) -> cython.ulonglong:
    """The upper half of the 128-bit product, too low by less than 3."""
    left_low: cython.ulonglong = cython.cast(cython.uint, left)
    right_low: cython.ulonglong = cython.cast(cython.uint, right)
    left >>= 32
    right >>= 32
    return left * right + (left * right_low >> 32) + (left_low * right >> 32)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def scale(
    digits: cython.ulonglong, power: cython.Py_ssize_t, inexact: cython.bint
) -> cython.double:
    """Digits times a power of ten, rounded right, or NaN where 64 bits cannot tell which way."""
    if digits == 0:
        return 0
    if not LOWEST_POWER <= power <= HIGHEST_POWER:
        return NAN
    shift: cython.int = 0
    while not digits >> 56:
        digits <<= 8
        shift += 8
    while not digits >> 63:
        digits <<= 1
        shift += 1
    product: cython.ulonglong = high_product(digits, POWER_BITS[power - LOWEST_POWER])
    # The true product is at most this much larger; digits that were dropped add to that.
    doubt: cython.ulonglong = 4 + 16 * inexact
    spare: cython.int = 10 + (product >> 63)
    half: cython.ulonglong = 1 << (spare - 1)
    rest: cython.ulonglong = product & (2 * half - 1)
    if half - doubt <= rest <= half or not product >> 62:
        return NAN
    mantissa: cython.longlong = (product >> spare) + (rest > half)
    return ldexp(mantissa, 64 + spare - shift + POWER_SHIFT[power - LOWEST_POWER])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def scale_long(
    text: cython.p_const_uchar, n_digits: cython.Py_ssize_t, power: cython.Py_ssize_t
) -> cython.double:
    """As `scale`, from the leading 19 significant digits of more than fit in a word."""
    digits: cython.ulonglong = 0
    full: cython.ulonglong = 1_000_000_000_000_000_000
    while n_digits and digits < full:
        if digit_at(text) <= 9:
            digits = 10 * digits + digit_at(text)
            n_digits -= 1
        text += 1
    return scale(digits, power + n_digits, n_digits > 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def ask_python(
    text: cython.p_const_uchar, stop: cython.p_const_uchar, out: cython.p_double
) -> cython.void:
    with cython.gil:
        try:
            # Cython's own `float` would take underscores that Python's refuses.
            out[0] = PyFloat_FromString(text[: stop - text])
        except ValueError:
            out[0] = NAN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def parse_number(text: cython.p_const_uchar, out: cython.p_double) -> cython.p_const_uchar:
    """Read a field, which must be followed by a space or a control byte, and give where it stops.

    The value is NaN if the field is no number.
    """
    negative: cython.bint = text[0] == ord("-")
    start: cython.p_const_uchar = text + negative
    at: cython.p_const_uchar = start
    digits: cython.ulonglong = 0
    power: cython.Py_ssize_t = 0
    while digit_at(at) <= 9:
        digits = 10 * digits + digit_at(at)
        at += 1
    n_digits: cython.Py_ssize_t = at - start
    if at[0] == ord("."):
        at += 1
        point: cython.p_const_uchar = at
        while digit_at(at) <= 9:
            digits = 10 * digits + digit_at(at)
            at += 1
        power = point - at
        n_digits -= power
    if at[0] | 32 == ord("e"):
        first: cython.p_const_uchar = at + 1 + (at[1] == ord("-") or at[1] == ord("+"))
        if digit_at(first) <= 9:
            sign: cython.Py_ssize_t = -1 if at[1] == ord("-") else 1
            exponent: cython.Py_ssize_t = 0
            at = first
            while digit_at(at) <= 9 and at - first < 4:
                exponent = 10 * exponent + digit_at(at)
                at += 1
            power += sign * exponent

    value: cython.double = NAN
    if at[0] <= ord(" ") and n_digits:
        if n_digits > 19:
            value = scale_long(start, n_digits, power)
        elif digits >> 53 or not -22 <= power <= 22:
            value = scale(digits, power, False)
        else:
            # Both operands are exact, so the one operation rounds as `float()` does.
            value = cython.cast(cython.longlong, digits)
            if power:
                value = value / EXACT_POWERS[-power] if power < 0 else value * EXACT_POWERS[power]
    if value == value:
        out[0] = -value if negative else value
        return at
    while at[0] > ord(" "):
        at += 1
    ask_python(text, at, out)
    return at
