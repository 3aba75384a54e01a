/* The names that people read. */
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "common/points/names.h"
#include "test/unit/unit.h"

static void add_code(struct points *points, const char *function, const char *loop,
                     const char *rest)
{
    struct point point = { .label = text_format("app_%s%s", function, rest) };

    assert_int_equal(
        code_place_copy(&(struct code_place){ .function = (char *)function, .loop = (char *)loop },
                        &point.place),
        0);
    assert_int_equal(points_append(points, &point), 0);
}

TEST(a_short_name_keeps_the_class_and_the_function)
{
    static const char *const names[][2] = {
        { "dgemm_kernel" },
        { "(MPI and OpenMP libraries)" },
        { "libfoo.so+0x1a20" },
        { "lib my.so+0x1a20" },
        { "broken<int" },
        { "solver::relax" },
        { "LAMMPS_NS::PairLJCut::compute(int, int)", "PairLJCut::compute" },
        { "unsigned long a::Grid<std::pair<int, int> >::relax<3>(void (*)(int)) const",
          "Grid<…>::relax<…>" },
        { "void sweep<double>(double*)", "sweep<…>" },
        { "a::Vec::operator()(int) const", "Vec::operator()" },
        { "a::Vec::operator<(a::Vec const&)", "Vec::operator<" },
        { "bool operator< <int>(Vec<int>)", "operator< <…>" },
        { "a::Ptr<int>::operator->()", "Ptr<…>::operator->" },
        { "operator new(unsigned long)", "operator new" },
        { "a::Ref::get() const &", "Ref::get" },
        { "a::Ref::take() &&", "Ref::take" },
        { "a::operators::apply(int)", "operators::apply" },
        { "(anonymous namespace)::step[abi:cxx11](double) [clone ._omp_fn.0]",
          "step (parallel 0)" },
        { "main._omp_fn.12", "main (parallel 12)" },
        { "a::Grid::fill(int) [clone .cold]", "Grid::fill [clone .cold]" },
        { "a::run(int)::{lambda(long)#1}::operator()(long) const", "{lambda#1}::operator()" },
        { "tbb::d1::start_for<tbb::range<long>, a::S<int, 2>::f(int, int) const::{lambda(int)#2}>::"
          "execute(tbb::data&)",
          "S<…>::f::lambda#2" },
        { "void Kokkos::parallel_for<Kokkos::fill(int)::{lambda(int)#1}>(int)",
          "Kokkos::parallel_for<…>" },
        { "tbb::run(int)::{lambda(long)#1}::operator()(long) const", "{lambda#1}::operator()" },
    };

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        struct points points = { 0 };

        add_code(&points, names[i][0], "", "");
        assert_int_equal(points_name(&points, "app"), 0);
        assert_string_equal(points.items->name, names[i][0]);
        assert_string_equal(point_short_name(points.items), names[i][1] ?: names[i][0]);
        points_free(&points);
    }
}

TEST(overloads_keep_their_whole_names_but_two_loops_of_one_function_do_not)
{
    static const char *const titles[] = { "f<int>()", "f<float>()", "g loop at a.c:1",
                                          "g loop at a.c:9", "twin [libnames.so]" };
    struct points points = { 0 };

    add_code(&points, "f<int>()", "", "");
    add_code(&points, "f<float>()", "", "");
    add_code(&points, "g(int)", "/src/a.c:1", " loop at a.c:1");
    add_code(&points, "g(int)", "/src/a.c:9", " loop at a.c:9");
    add_code(&points, "twin(int)", "", " [libnames.so]");
    assert_int_equal(points_name(&points, "app"), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++) {
        char *title = point_title(&points.items[i]);

        assert_string_equal(title, titles[i]);
        free(title);
    }
    points_free(&points);
}

#define RELAX(type, rule) "sim::Grid<" type ", std::vector<" type ">, sim::" rule ">::relax(int)"

TEST(long_instances_get_the_words_that_tell_them_apart)
{
    static const char *const names[][2] = {
        { RELAX("double", "Jacobi") " [clone ._omp_fn.0]",
          "Grid<…>::relax (parallel 0) [double, Jacobi]" },
        { RELAX("double", "Jacobi2") " [clone ._omp_fn.0]",
          "Grid<…>::relax (parallel 0) [double, Jacobi2]" },
        { RELAX("float", "Jacobi") " [clone ._omp_fn.0]", "Grid<…>::relax (parallel 0) [float]" },
        { RELAX("float", "Jacobi") " [clone ._omp_fn.1]", "Grid<…>::relax (parallel 1)" },
        { "a_long_namespace::another_long_namespace::take(int*)" },
        { "a_long_namespace::another_long_namespace::take(int&)" },
    };
    struct points points = { 0 };

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        add_code(&points, names[i][0], "", "");
    assert_int_equal(points_name(&points, "app"), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        assert_string_equal(point_short_name(&points.items[i]), names[i][1] ?: names[i][0]);
    points_free(&points);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_name_keeps_the_class_and_the_function),
        cmocka_unit_test(overloads_keep_their_whole_names_but_two_loops_of_one_function_do_not),
        cmocka_unit_test(long_instances_get_the_words_that_tell_them_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
