// Every header that declares a format. The build reads this one after stdlib/library.h.
#pragma once

#include "runtime/abi/formats.h"
#include "runtime/catalog/tables.h"
#include "runtime/formats/avro/avro.h"
#include "runtime/formats/json/json.h"
#include "runtime/formats/parquet/parquet.h"
#include "runtime/formats/user/streams.h"
#include "runtime/formats/xml/xml.h"
#include "runtime/remote/sql/databases.h"
