/* Built twice with the same layout, so that the second is loaded where the first was. */
#ifndef VALUE
#define VALUE 1
#endif

int plugin_value(void)
{
    return VALUE;
}
