/* Has the long names, deep inlining and large tables of lines that templates give. It computes for
 * a moment, and then waits for the end of its input. */
#include <cstdio>
#include <map>
#include <regex>
#include <string>
#include <tuple>
#include <vector>

#include "cpu_budget.h"

using Table = std::map<std::string, std::vector<std::tuple<int, double, std::string>>>;

template <int Depth, typename Tag> struct Term {
    __attribute__((always_inline)) static double at(double x)
    {
        return Term<Depth - 1, Tag>::at(x) * 0.5 + x;
    }
};

template <typename Tag> struct Term<0, Tag> {
    static double at(double x)
    {
        return x;
    }
};

template <typename Expression> __attribute__((noinline)) double evaluate(long rounds)
{
    volatile double sum = 0;

    for (long i = 0; i < rounds; i++)
        sum = Expression::at(sum);
    return sum;
}

/* NOLINTNEXTLINE(bugprone-exception-escape) */
int main(int argc, char **argv)
{
    Table table;

    /* Forty samples at the slowest usual rate, of which a point needs ten. */
    for (cpu_budget budget = cpu_budget_of_us(160000); cpu_budget_lasts(&budget);)
        table[argv[0]].emplace_back(argc, evaluate<Term<40, Table>>(50000), "");
    while (getchar() != EOF)
        continue;
    return argc > 1 && std::regex_search(argv[0], std::regex(argv[1]));
}
