/* 10^8 iterations of a loop whose lines do different work. */

static volatile double first = 1, second = 2, third = 3;

__attribute__((noinline)) double sweep(long count, double sum)
{
    do {
        sum += first;          /* one load */
        sum += second * third; /* two loads */
    } while (--count);
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
    return sweep(100000000L * argc, argc) == 0;
}
