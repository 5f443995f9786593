// The speakers of a dataset, and their numbers.
#pragma once

#include "item/dataset.h"

namespace tdx {

// Whole numbers come first, by value, so that speakers who are numbered from 0 keep their numbers.
std::vector<std::string> speakers_of(const Dataset& dataset);

// Sets `speaker_id` to the speaker's position in `names`, or else in the dataset's own list.
DatasetPtr number_speakers(Call call, DatasetPtr dataset, std::optional<std::vector<std::string>> names);

// The union. It is an error if an id means one speaker in `first` and another in `second`.
DatasetPtr merge_corpora(Call call, DatasetPtr first, DatasetPtr second);

}  // namespace tdx
