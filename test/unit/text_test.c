#include <stdlib.h>

#include "common/base/text.h"
#include "test/unit/unit.h"

static void expect(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

TEST(well_formed_text_is_unchanged)
{
    expect(text_as_utf8("a\n\"é€𝄞"), "a\n\"é€𝄞");
    expect(text_for_terminal("a\"é€𝄞"), "a\"é€𝄞");
}

TEST(malformed_bytes_are_spelled_out)
{
    expect(text_as_utf8("\xc0\x80"), "\\xc0\\x80");                   /* overlong */
    expect(text_as_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* a surrogate */
    expect(text_as_utf8("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* past U+10FFFF */
    expect(text_as_utf8("x\xe2\x82"), "x\\xe2\\x82");                 /* cut short */
}

TEST(a_terminal_gets_no_controls)
{
    expect(text_for_terminal("\033[2J\x7f"), "\\x1b[2J\\x7f");
    expect(text_for_terminal("\xc2\x9b"), "\\xc2\\x9b");
    expect(text_for_terminal("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(well_formed_text_is_unchanged),
        cmocka_unit_test(malformed_bytes_are_spelled_out),
        cmocka_unit_test(a_terminal_gets_no_controls),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
