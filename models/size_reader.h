#pragma once

#include <omlite_schema_generated.h>
#include "omlite/models/contents.h"
#include "omlite/models/fields.h"

namespace omlite::om {

Result<SizeTable> ReadSizeTable(const schema::Plan& source);
Result<HeapArray<Growth>> ReadGrowth(const schema::Plan& source, const SizeTable& table);

/// Fails unless all are in the table.
Result<SizeEntries> EntriesOf(const flatbuffers::Vector<uint32_t>* source, const SizeTable& table);

/// Adds what an input or output says of its open axes.
Status ReadOpenAxes(const schema::Port& source, Region region, const SizeTable& table, TensorInfo& info,
                    LoadedPorts::Place& place);

}  // namespace omlite::om
