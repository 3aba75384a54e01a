/* After a region, it opens each library that is named, and prints whose it got. It then
 * prints its memory map on stderr. */
#include <carm.h>
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    char line[4096];

    CARM_REGION_BEGIN("start");
    CARM_REGION_END("start");
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);

        if (!library)
            puts("none");
        else
            puts(dlsym(library, "is_the_programs") ? "its own" : "another");
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof(line), maps))
        fputs(line, stderr);
}
