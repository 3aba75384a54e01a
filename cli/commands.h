/* The commands of `carm`. argv[0] is the command's name; each returns the exit status. */
#pragma once

int annotate_main(int argc, char **argv);
int benchmark_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int convert_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int env_main(int argc, char **argv);
int gui_main(int argc, char **argv);
int paraver_main(int argc, char **argv);
int import_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int report_main(int argc, char **argv);
int runs_main(int argc, char **argv);
