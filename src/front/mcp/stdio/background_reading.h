#pragma once

#include <thread>

#include "ocrmem/logs.h"
#include "ocrmem/screens.h"

namespace ocrmem::mcp {

// Reads images as they arrive, on one core, until the thread is destroyed. Faults go to standard
// error.
std::jthread keep_reading_images(Store store, ReadImagesOptions options);

// Takes in the agents' new logs now and then, and a last time when the thread is stopped.
std::jthread keep_following_logs(Store store, std::string bank, IntakeOptions options);

}  // namespace ocrmem::mcp
