// Compiled only into extensions that have durations or times.
#include "clocks.h"

#include <datetime.h>

namespace cwrapxx {
namespace {

constexpr Microseconds kSecond = 1'000'000, kDay = 86'400 * kSecond;

void import_datetime() {
  if (!PyDateTimeAPI) PyDateTime_IMPORT;
  if (!PyDateTimeAPI) throw_python_error();
}

Ref epoch() {
  return Ref(checked(PyDateTimeAPI->DateTime_FromDateAndTime(1970, 1, 1, 0, 0, 0, 0, PyDateTime_TimeZone_UTC,
                                                             PyDateTimeAPI->DateTimeType)));
}

}  // namespace

std::optional<Microseconds> load_timedelta(PyObject* object) {
  import_datetime();
  if (!PyDelta_Check(object)) return std::nullopt;
  return PyDateTime_DELTA_GET_DAYS(object) * kDay + PyDateTime_DELTA_GET_SECONDS(object) * kSecond +
         PyDateTime_DELTA_GET_MICROSECONDS(object);
}

std::optional<Microseconds> load_datetime(PyObject* object) {
  import_datetime();
  if (!PyDateTime_Check(object)) return std::nullopt;
  const Ref in_utc(checked(PyObject_CallMethod(object, "astimezone", "O", PyDateTime_TimeZone_UTC)));
  return load_timedelta(Ref(checked(PyNumber_Subtract(in_utc.get(), epoch().get()))).get());
}

PyObject* wrap_timedelta(Microseconds length) {
  import_datetime();
  return checked(PyDelta_FromDSU(static_cast<int>(length / kDay), static_cast<int>(length % kDay / kSecond),
                                 static_cast<int>(length % kSecond)));
}

PyObject* wrap_datetime(Microseconds since_epoch) {
  const Ref length(wrap_timedelta(since_epoch));
  return checked(PyNumber_Add(epoch().get(), length.get()));
}

}  // namespace cwrapxx
