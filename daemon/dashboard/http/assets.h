/* The files of the page, which the build embeds. */
#pragma once

/* The text at a URL's path, or NULL. Sets its media type. */
const char *asset_find(const char *path, const char **type);
