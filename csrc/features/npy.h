// NumPy's .npy files, in which features are often stored.
#pragma once

#include "item/transform.h"

namespace tdx::features {

TransformPtr read_npy(Call call, std::string path_key, std::string tensor_key);

}  // namespace tdx::features
