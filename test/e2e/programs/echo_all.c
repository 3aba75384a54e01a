/* Prints its arguments and a line of its input, and ends with status 7. */
#include <stdio.h>

int main(int argc, char **argv)
{
    char line[64] = "";

    for (int i = 1; i < argc; i++)
        printf("[%s]", argv[i]);
    if (fgets(line, sizeof(line), stdin))
        fputs(line, stdout);
    return 7;
}
