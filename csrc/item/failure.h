// How an item's failure is told to the consumer.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "item/item.h"

namespace tdx {

struct PipelineError : std::runtime_error {
  // Where in the pipeline and the data it happened. Parts that are not known are empty.
  struct Place {
    std::string stage, key, path;
  };

  PipelineError(Place where, std::string why, std::exception_ptr original = nullptr);

  Place place;
  std::string reason;
  std::exception_ptr cause;
};

// The exception being handled, as a failure of `stage` on `item`. One that already has a place keeps it.
PipelineError blame(std::string stage, std::string key = "", const Item& item = {});

}  // namespace tdx
