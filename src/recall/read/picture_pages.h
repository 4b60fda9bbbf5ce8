#pragma once

#include "recall/read/page_reader.h"

namespace ocrmem {

// Moves the boxes that were read from an image to a page that shows that image, for up to `limit`
// of the images that best match the query. The others stay as text.
void show_as_pictures(Storage& storage, std::string_view scope, std::vector<LoadedPage>& pages,
                      int limit, int resolution);

}  // namespace ocrmem
