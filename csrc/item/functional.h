// The transforms and predicates that know nothing of audio or text. declarations/functional.yaml describes them.
#pragma once

#include <map>

#include "item/transform.h"

namespace tdx::functional {

TransformPtr roll(Call call, std::string key, int64_t dim, int64_t shift);
TransformPtr random_roll(Call call, std::string key, int64_t dim, int64_t shift_min, int64_t shift_max);
TransformPtr right_pad_sequence_frame(Call call, std::string key, std::string frame_key, int64_t dim,
                                      int64_t frame_size);
TransformPtr right_truncate_sequence_frame(Call call, std::string key, std::string frame_key, int64_t dim,
                                           int64_t frame_size);

TransformPtr add_int64(Call call, std::string key_a, std::string key_b, std::string key_c, int64_t bias);
TransformPtr add_total_length(Call call);
TransformPtr add_total_length_with_ref(Call call);

// Each group of `companions` is kept too, where an item has the group's first field.
TransformPtr select(Call call, std::vector<std::string> keys, std::vector<std::vector<std::string>> companions);
TransformPtr rename(Call call, std::map<std::string, std::string> names);
ItemPredicatePtr in_range(Call call, std::string key, std::optional<double> low, std::optional<double> high);

}  // namespace tdx::functional
