/* How a ModRM byte, and the SIB byte that may follow it, name memory by general registers. None of
 * this is for an operand that is a register, or relative to RIP. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A byte has a field of two bits, and two of three: the mode, the register and the base in a ModRM
 * byte; and the scale, the index and the base in a SIB byte. */
enum { MODE_MEMORY = 0, MODE_SHORT_DISPLACED = 1, MODE_DISPLACED = 2, MODE_REGISTER = 3 };
enum { HAS_SIB = 4, RIP_RELATIVE = 5, HAS_NO_BASE = 5, HAS_NO_INDEX = 4 };
enum { MODRM_REGISTER_FIELD = 0x38 };

/* Three modes of eight bases each, less the one that stands for RIP. */
enum { MODRM_ADDRESS_COUNT = 23 };

/* The byte with the same register field, and that one of the addresses. */
static inline uint8_t modrm_with_address(uint8_t modrm, unsigned number)
{
    if (number >= RIP_RELATIVE)
        number++;
    return (uint8_t)(number / 8 << 6 | (modrm & MODRM_REGISTER_FIELD) | number % 8);
}

static inline bool modrm_has_sib(uint8_t modrm)
{
    return modrm % 8 == HAS_SIB;
}

static inline bool modrm_lacks_base(const uint8_t *modrm)
{
    return modrm_has_sib(*modrm) && *modrm >> 6 == MODE_MEMORY && modrm[1] % 8 == HAS_NO_BASE;
}

/* The bytes of the SIB and the displacement. */
static inline unsigned modrm_address_size(const uint8_t *modrm)
{
    static const uint8_t displacement_sizes[4] = {
        [MODE_SHORT_DISPLACED] = 1, [MODE_DISPLACED] = 4
    };

    if (modrm_lacks_base(modrm))
        return 1 + sizeof(int32_t);
    return modrm_has_sib(*modrm) + displacement_sizes[*modrm >> 6];
}

/* A bit for each. `extensions` has those of the index and the base as a REX prefix does. */
static inline uint16_t modrm_address_registers(const uint8_t *modrm, unsigned extensions)
{
    unsigned base_extension = (extensions & 1) * 8, index_extension = (extensions >> 1) * 8;

    if (!modrm_has_sib(*modrm))
        return (uint16_t)(1U << (base_extension + *modrm % 8));
    unsigned base = base_extension + modrm[1] % 8, index = index_extension + modrm[1] / 8 % 8;
    return (uint16_t)((modrm_lacks_base(modrm) ? 0 : 1U << base) |
                      (index == HAS_NO_INDEX ? 0 : 1U << index));
}
