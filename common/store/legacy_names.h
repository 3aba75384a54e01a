/* The first CARM tool's names for ISAs and data types, such as "neon" and "dp". They are in its CSV
 * files, and carm-roofline's converter leaves those of Arm and RISC-V in the records. */
#pragma once

/* Each translates the name of an ISA or a data type, and returns any other as it is. */
const char *name_from_legacy(const char *name);
const char *name_to_legacy(const char *name);

/* The enum isa that a record means by `name`, in any version's words; or -ENOENT. `name` may be
 * NULL. */
int isa_named(const char *name);
