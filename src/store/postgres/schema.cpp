#include "store/postgres/schema.h"

#include <format>

#include "store/migration.h"
#include "store/postgres/session.h"
#include "store/steps.h"
#include "store/storage.h"

namespace ocrmem::pg {
namespace {

// A step's, segment's or block's key has its scope in the high bits, so a scope is one range of
// each table. It also leaves the planner no index that matches a scope alone, which it would take
// for selective whenever its statistics are older than that scope.
// A new bank is made so, and then migrated as an old one is.
constexpr const char* kFormat2 = R"(
CREATE TABLE setting(name text PRIMARY KEY, value bigint NOT NULL);
CREATE TABLE scope(
  number bigint GENERATED ALWAYS AS IDENTITY (MAXVALUE 2147483646) PRIMARY KEY,
  name bytea NOT NULL UNIQUE, steps_made bigint NOT NULL DEFAULT 0,
  segments_made bigint NOT NULL DEFAULT 0, revision bigint NOT NULL,
  masks_images boolean NOT NULL DEFAULT false) WITH (fillfactor = 50);
CREATE TABLE episode(
  number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, scope bigint NOT NULL, name bytea NOT NULL,
  ended boolean NOT NULL DEFAULT false, outcome bytea NOT NULL DEFAULT '', UNIQUE(scope, name));
CREATE TABLE step(
  key bigint PRIMARY KEY, id bytea NOT NULL, episode bigint NOT NULL, role bytea NOT NULL,
  time bigint, tool bytea NOT NULL, call_id bytea NOT NULL, is_error boolean NOT NULL,
  checksum integer NOT NULL, meta bytea NOT NULL, text bytea NOT NULL);
CREATE UNIQUE INDEX step_by_id ON step((key >> 32), id);
CREATE INDEX step_by_episode ON step(episode, key);
CREATE INDEX step_by_call ON step(episode, call_id) WHERE call_id <> '' AND role <> 'tool';
CREATE TABLE image(
  scope bigint, name bytea, is_blank boolean NOT NULL DEFAULT false, bytes bytea NOT NULL,
  PRIMARY KEY(scope, name));
CREATE TABLE step_image(
  step bigint, place integer, name bytea NOT NULL, media_type bytea NOT NULL,
  PRIMARY KEY(step, place));
CREATE INDEX step_image_by_name ON step_image(name, (step >> 32));
CREATE TABLE restore(
  scope bigint, asker bytea, step bigint, start integer,
  number bigint GENERATED ALWAYS AS IDENTITY, PRIMARY KEY(scope, asker, step, start));
CREATE TABLE tombstone(digest bigint PRIMARY KEY, owner bigint);
CREATE TABLE retention(owner bigint PRIMARY KEY, seconds bigint NOT NULL);
CREATE TABLE receipt(token bigint PRIMARY KEY, made timestamptz NOT NULL DEFAULT now());

CREATE TABLE segment(
  step bigint, number bigint NOT NULL, start integer, size integer NOT NULL, lines integer NOT NULL,
  terms integer NOT NULL, checksum integer NOT NULL, PRIMARY KEY(step, start));
CREATE TABLE shape(key bigint PRIMARY KEY, steps bytea NOT NULL);
CREATE TABLE posting(
  block bigint, last bigint, term bytea, list bytea NOT NULL, PRIMARY KEY(block, term, last));
CREATE TABLE dead_segment(key bigint PRIMARY KEY);
CREATE TABLE segment_vector(key bigint PRIMARY KEY, encoder bigint NOT NULL, vector bytea NOT NULL);

INSERT INTO setting VALUES ('format', 2), ('layout', 3), ('removed', 0), ('erased', 0);
)";

// With the time now, which earlier steps and tombstones are taken to have. No row is rewritten.
constexpr std::string_view kFormat2To3 = R"(
LOCK TABLE setting;
ALTER TABLE episode ADD session bytea NOT NULL DEFAULT '', ADD agent bytea NOT NULL DEFAULT '';
ALTER TABLE step ADD stored bigint NOT NULL DEFAULT {0};
CREATE INDEX step_by_time ON step(episode, time) WHERE time IS NOT NULL;
CREATE INDEX step_by_storing ON step((key >> 32), stored) WHERE time IS NULL;
ALTER TABLE tombstone ADD thread bigint, ADD content bigint NOT NULL DEFAULT 0,
  ADD call bigint NOT NULL DEFAULT 0, ADD time bigint DEFAULT {0}, ADD key bigint NOT NULL DEFAULT 0;
CREATE INDEX tombstone_by_thread ON tombstone(thread, owner, time);
ALTER TABLE retention ADD scope bytea NOT NULL DEFAULT '';
CREATE TABLE landmark(digest bigint, thread bigint, owner bigint NOT NULL, PRIMARY KEY(digest, thread));
CREATE TABLE note(
  scope bigint, episode bytea, kind bytea, name bytea, value bytea NOT NULL,
  PRIMARY KEY(scope, episode, kind, name));
CREATE TABLE fact(owner bigint, kind bytea, name bytea, value bytea NOT NULL, PRIMARY KEY(owner, kind, name));
INSERT INTO setting SELECT 'migrated', {0} FROM scope LIMIT 1;
UPDATE setting SET value = 3 WHERE name = 'format';

-- Each role may do with the new tables what it may do with the steps.
FOR item IN SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
    FROM pg_class, aclexplode(relacl) WHERE oid = 'step'::regclass LOOP
  EXECUTE format('GRANT %s ON landmark, note, fact TO %s', item.privilege_type, item.role);
END LOOP;

-- Uncompressed, so that a part of a text is read without the rest. Without statistics, so that no
-- sample of what is forgotten stays in the catalog.
FOR item IN SELECT attrelid::regclass AS owner, attname FROM pg_attribute
    JOIN pg_class ON oid = attrelid
    WHERE relnamespace = 'ocrmem'::regnamespace AND relkind = 'r' AND atttypid = 'bytea'::regtype LOOP
  EXECUTE format('ALTER TABLE %s ALTER %2$I SET STORAGE EXTERNAL, ALTER %2$I SET STATISTICS 0',
                 item.owner, item.attname);
END LOOP;
)";

// Begins every transaction. All that it sets and locks ends with that transaction. Its arguments
// must never change, since it is how an older client learns that it is too old.
constexpr const char* kEnter = R"(
CREATE OR REPLACE FUNCTION enter(own_format bigint, own_layout bigint, patience bigint, locks bigint[])
RETURNS void LANGUAGE plpgsql AS $enter$
DECLARE
  its_format bigint := (SELECT value FROM ocrmem.setting WHERE name = 'format');
  its_layout bigint := (SELECT value FROM ocrmem.setting WHERE name = 'layout');
BEGIN
  IF (its_format, its_layout) IS DISTINCT FROM (own_format, own_layout) THEN
    RAISE 'a bank of format % and layout %, but this release reads format % and layout %; use the same release on every machine',
      its_format, its_layout, own_format, own_layout USING ERRCODE = 'OM001';
  END IF;
  PERFORM set_config('search_path', 'ocrmem, pg_temp', true), set_config('jit', 'off', true),
    set_config('enable_seqscan', 'off', true), set_config('lock_timeout', patience::text, true);
  IF cardinality(locks) = 0 THEN RETURN; END IF;
  PERFORM set_config('idle_in_transaction_session_timeout', '20s', true);
  IF current_setting('synchronous_commit') = 'off' THEN
    PERFORM set_config('synchronous_commit', 'on', true);
  END IF;
  PERFORM pg_advisory_xact_lock(x'4F43524D'::integer, lock::integer) FROM unnest(locks) AS lock;
END $enter$;
)";

struct Contents {
  bool has_schema = false;
  std::int64_t format = 0;  // Zero if there is no bank.
  bool may_migrate = true;
};

Contents contents_of(Connection& connection) {
  Rows row = connection.send(R"(
      SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = pg_namespace.oid),
        (SELECT pg_has_role(proowner, 'USAGE') AND current_setting('transaction_read_only') = 'off'
         FROM pg_proc WHERE pronamespace = pg_namespace.oid AND proname = 'enter' LIMIT 1)
      FROM pg_namespace WHERE nspname = 'ocrmem')");
  connection.wait();
  if (!row.next()) return {};
  if (row.is_null(1)) {
    if (row.number(0) == 0) return {true};
    throw Error(ErrorCode::kNotABank, connection.name() + ": its schema ocrmem is not a bank");
  }
  Rows format = connection.send("SELECT value FROM ocrmem.setting WHERE name = 'format'");
  connection.wait();
  return {true, format.next() ? format.number(0) : -1, row.number(1) != 0};
}

void run_script(Connection& connection, std::string_view script) {
  connection.send(std::format("DO $all$ DECLARE item record; BEGIN {} END $all$", script));
}

}  // namespace

int prepare_schema(Connection& connection, const StoreOptions& options) {
  connection.begin("SELECT");
  const Contents found = contents_of(connection);
  if (found.format != 0 && found.format != 2) return kFormatVersion;
  if (found.format == 2 && (options.read_only || !found.may_migrate)) return 2;
  if (found.format == 0 && (options.read_only || !options.create))
    throw Error(ErrorCode::kNotFound, connection.name() + ": there is no bank here");
  connection.send("BEGIN ISOLATION LEVEL READ COMMITTED");
  connection.send("SET LOCAL idle_in_transaction_session_timeout = '20s'");
  connection.send("SELECT pg_advisory_xact_lock(x'4F43524D'::integer, -1)");
  const Contents contents = contents_of(connection);  // Another client may have come first.
  // A role may be given the schema, and have no right to create one.
  if (!contents.has_schema) connection.send("CREATE SCHEMA ocrmem");
  connection.send("SET LOCAL search_path = ocrmem, pg_temp");
  if (contents.format == 0) run_script(connection, kFormat2);
  if (contents.format < 3) {
    run_script(connection, std::format(kFormat2To3, *time_value(time_now())));
    connection.send(kEnter);
  }
  connection.format = kFormatVersion;
  Session session(connection, Session::Kind::kWrite, std::chrono::minutes(1));
  session.go_on();
  if (contents.format == 2) fill_format_3(session);
  session.commit();
  return kFormatVersion;
}

}  // namespace ocrmem::pg
