/* The names in a results folder. docs/file-formats.md describes the files. */
#pragma once

/* In a machine's folder. */
#define APPLICATIONS_FILE "applications.jsonl"
#define BENCHMARKS_FILE "benchmarks.jsonl"

/* Formats that take a machine's folder and a run's id. */
#define RAW_ROWS_PATH "%s/runs/%s.jsonl"
#define TIMELINE_PATH "%s/runs/%s.timeline.json"

/* It holds spool files and journals, whose names start with the run's id. */
#define UNFINISHED_FOLDER ".unfinished"
#define SPOOL_SUFFIX ".spool"
#define JOURNAL_SUFFIX ".journal"
#define PAUSED_JOURNAL_SUFFIX ".paused"
#define CLOSED_JOURNAL_SUFFIX ".closed"
