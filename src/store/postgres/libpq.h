#pragma once

#include <libpq-fe.h>

namespace ocrmem::pg {

// PostgreSQL's client library, which is loaded only when a bank needs it.
struct Libpq {
  // Throws if it is not installed, or is older than version 14.
  static const Libpq& get();

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }
  void* address_of(const char* name) const;

  void* library;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define OCRMEM_FROM_LIBPQ(name) decltype(PQ##name)* name = find<decltype(PQ##name)>("PQ" #name)
  OCRMEM_FROM_LIBPQ(clear);
  OCRMEM_FROM_LIBPQ(connectdbParams);
  OCRMEM_FROM_LIBPQ(conninfoFree);
  OCRMEM_FROM_LIBPQ(conninfoParse);
  OCRMEM_FROM_LIBPQ(enterPipelineMode);
  OCRMEM_FROM_LIBPQ(errorMessage);
  OCRMEM_FROM_LIBPQ(finish);

  OCRMEM_FROM_LIBPQ(getResult);
  OCRMEM_FROM_LIBPQ(getisnull);
  OCRMEM_FROM_LIBPQ(getlength);
  OCRMEM_FROM_LIBPQ(getvalue);
  OCRMEM_FROM_LIBPQ(isBusy);
  OCRMEM_FROM_LIBPQ(ntuples);
  OCRMEM_FROM_LIBPQ(pipelineSync);
  OCRMEM_FROM_LIBPQ(reset);
  OCRMEM_FROM_LIBPQ(resultErrorField);
  OCRMEM_FROM_LIBPQ(resultStatus);
  OCRMEM_FROM_LIBPQ(sendFlushRequest);
  OCRMEM_FROM_LIBPQ(sendQueryParams);
  OCRMEM_FROM_LIBPQ(setErrorVerbosity);
  OCRMEM_FROM_LIBPQ(setNoticeProcessor);
  OCRMEM_FROM_LIBPQ(socket);
  OCRMEM_FROM_LIBPQ(status);
#undef OCRMEM_FROM_LIBPQ
};

}  // namespace ocrmem::pg
