/* Two copies of one inlined loop, of 3e7 and 6e7 FLOPs. */
static volatile double sum;

template <typename Body>
__attribute__((always_inline)) static inline void forall(long count, Body body)
{
    for (long i = 0; i < count; i++)
        body();
}

int main()
{
    forall(30000000, [] { sum = sum + 1; });       /* the first */
    forall(30000000, [] { sum = sum * 0.5 + 1; }); /* the second */
}
