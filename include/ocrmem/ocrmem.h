/* The C API. Threads may share a bank. Options are JSON objects with the fields that docs/c.md
 * lists; NULL means none. Unless a call returns OCRMEM_OK, it sets its result to NULL. */
#ifndef OCRMEM_OCRMEM_H
#define OCRMEM_OCRMEM_H

#include <stddef.h>

#include "ocrmem/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* From 1 to 10 these are ocrmem::ErrorCode. */
typedef enum {
  OCRMEM_OK = 0,
  OCRMEM_INVALID_ARGUMENT,
  OCRMEM_NOT_FOUND,
  OCRMEM_CONFLICT,
  OCRMEM_LIMIT_EXCEEDED,
  OCRMEM_BUSY,
  OCRMEM_IO,
  OCRMEM_NOT_A_BANK,
  OCRMEM_DAMAGED,
  OCRMEM_LOCATOR,
  OCRMEM_CANCELLED,
  OCRMEM_INTERNAL = 100 /* Such as running out of memory. */
} ocrmem_status;

typedef struct ocrmem_bank ocrmem_bank;
typedef struct ocrmem_context ocrmem_context;
typedef struct ocrmem_result ocrmem_result;

/* Why this thread's last failed call failed. Valid until its next one. */
OCRMEM_API const char* ocrmem_last_error(void);

/* `path` may also be a postgresql:// URL. */
OCRMEM_API ocrmem_status ocrmem_open(const char* path, const char* options, ocrmem_bank** bank);
OCRMEM_API void ocrmem_close(ocrmem_bank* bank);

/* Any operation that docs/http.md lists. The result's text is its member "text", if it has one. */
OCRMEM_API ocrmem_status ocrmem_call(ocrmem_bank* bank, const char* operation,
                                     const char* arguments, ocrmem_result** result);

/* `text` is any bytes. The result's text is the step's id. `result` may be NULL. */
OCRMEM_API ocrmem_status ocrmem_add(ocrmem_bank* bank, const char* text, size_t size,
                                    const char* fields, ocrmem_result** result);
/* The result's text is the stored bytes. */
OCRMEM_API ocrmem_status ocrmem_get(ocrmem_bank* bank, const char* scope, const char* id,
                                    ocrmem_result** result);
/* The result's text is the block for a prompt. With a window in the options, `query` may be NULL.
 */
OCRMEM_API ocrmem_status ocrmem_recall(ocrmem_bank* bank, const char* query, const char* options,
                                       ocrmem_result** result);
OCRMEM_API ocrmem_status ocrmem_outline(ocrmem_bank* bank, const char* scope, const char* episode,
                                        int budget_tokens, ocrmem_result** result);
/* The result's JSON is a list with an object for each episode, and its text has one on each line.
 */
OCRMEM_API ocrmem_status ocrmem_episodes(ocrmem_bank* bank, const char* options,
                                         ocrmem_result** result);
/* `outcome` may be NULL. */
OCRMEM_API ocrmem_status ocrmem_end_episode(ocrmem_bank* bank, const char* scope,
                                            const char* episode, const char* outcome);
/* One of `episode` and `id` may be NULL, and so may `count`. */
OCRMEM_API ocrmem_status ocrmem_forget(ocrmem_bank* bank, const char* scope, const char* episode,
                                       const char* id, size_t* count);
/* The same, but it returns at once, and leaves their bytes for ocrmem_compact to erase. */
OCRMEM_API ocrmem_status ocrmem_forget_deferred(ocrmem_bank* bank, const char* scope,
                                                const char* episode, const char* id, size_t* count);
/* The whole scope. Unless `defer` is 0, it leaves the bytes for ocrmem_compact. */
OCRMEM_API ocrmem_status ocrmem_forget_scope(ocrmem_bank* bank, const char* scope, int defer,
                                             size_t* count);

/* With 0 seconds, the scope's steps are kept for good. */
OCRMEM_API ocrmem_status ocrmem_set_retention(ocrmem_bank* bank, const char* scope,
                                              long long seconds);
/* Forgets what has expired, and erases that and all that is waiting. `erased` may be NULL. */
OCRMEM_API ocrmem_status ocrmem_compact(ocrmem_bank* bank, size_t* erased);

/* A context keeps conversations within their budget, as ocrmem::Context does. It may outlive its
 * bank's handle. */
OCRMEM_API ocrmem_status ocrmem_context_open(ocrmem_bank* bank, const char* options,
                                             ocrmem_context** context);
OCRMEM_API void ocrmem_context_close(ocrmem_context* context);
/* The text of `prompt` is the request to send, and its JSON counts the tokens. */
OCRMEM_API ocrmem_status ocrmem_prepare(ocrmem_context* context, const char* request,
                                        const char* conversation, ocrmem_result** prompt);
OCRMEM_API ocrmem_status ocrmem_record(ocrmem_context* context, const ocrmem_result* prompt,
                                       const char* reply);
/* `dialect` is "chat", "responses" or "anthropic". */
OCRMEM_API ocrmem_status ocrmem_tools(const char* dialect, ocrmem_result** result);
OCRMEM_API ocrmem_status ocrmem_call_tool(ocrmem_context* context, const ocrmem_result* prompt,
                                          const char* name, const char* arguments,
                                          ocrmem_result** result);

/* Both end in a NUL, and live as long as the result. `size` may be NULL. */
OCRMEM_API const char* ocrmem_result_text(const ocrmem_result* result, size_t* size);
OCRMEM_API const char* ocrmem_result_json(const ocrmem_result* result);
OCRMEM_API void ocrmem_result_free(ocrmem_result* result);

#ifdef __cplusplus
}
#endif

#endif
