#pragma once

#include "item/transform.h"

namespace tdx::text {

TransformPtr read_file(Call call, std::string path_key, std::string text_key);

}  // namespace tdx::text
