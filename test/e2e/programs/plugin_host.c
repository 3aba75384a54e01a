/* plugin_host LIBRARY FUNCTION [ARGUMENT...]: calls the function as if it were main. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : 0;
    int (*function)(int, char **) = plugin ? dlsym(plugin, argv[2]) : 0;

    return function ? function(argc - 2, argv + 2) : 99;
}
