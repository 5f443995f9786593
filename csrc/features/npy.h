// NumPy's .npy files, in which features are often stored.
#pragma once

#include "pipeline/transform.h"

namespace tdx::features {

TransformPtr read_npy(std::string path_key, std::string tensor_key);

}  // namespace tdx::features
