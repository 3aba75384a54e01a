/* The dates of runs: local time, as in 2026-03-02T10:14:07.482113. */
#pragma once

#include <stdio.h>

#include "common/base/clock.h"

enum { DATE_SIZE = 32, DATE_SECONDS_LENGTH = 19 /* without the fraction */ };

/* Leaves the text as it is if the time cannot be converted. */
static inline void date_format(uint64_t since_epoch_ns, char text[DATE_SIZE])
{
    time_t seconds = (time_t)(since_epoch_ns / NS_PER_S);
    struct tm local;

    if (!localtime_r(&seconds, &local))
        return;
    size_t length = strftime(text, DATE_SIZE, "%FT%T", &local);
    snprintf(text + length, DATE_SIZE - length, ".%06u",
             (unsigned)(since_epoch_ns % NS_PER_S / 1000));
}
