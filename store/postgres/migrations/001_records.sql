-- A table for each kind of record. `body` is the record as JSON; the columns before it are copies to query by.
-- `bytea` holds UTF-8. indexes.py describes each index again, and says why it is on expressions.

CREATE TABLE everwas_format (version integer PRIMARY KEY, steps integer NOT NULL);
INSERT INTO everwas_format VALUES (0, 0);

-- Lets a statement undo its transaction with no further round trip.
CREATE FUNCTION everwas_refuse(code text, reason text) RETURNS void LANGUAGE plpgsql
AS $$ BEGIN RAISE USING ERRCODE = code, MESSAGE = reason; END $$;

CREATE TABLE everwas_group (
    created_at bigint NOT NULL, version bigint NOT NULL, erased boolean NOT NULL, uuid bytea NOT NULL,
    group_id bytea NOT NULL, marks bytea NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_group_page ON everwas_group (group_id, substr(uuid, 1, 4096));

CREATE TABLE everwas_commit (
    created_at bigint NOT NULL, version bigint NOT NULL, size bigint NOT NULL, uuid bytea NOT NULL,
    group_id bytea NOT NULL, body bytea NOT NULL, PRIMARY KEY (group_id, version)
);

CREATE TABLE everwas_entity (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, name_key bytea NOT NULL,
    name bytea NOT NULL, label_lines bytea NOT NULL, tokens text COLLATE "C" NOT NULL, body bytea NOT NULL,
    PRIMARY KEY (uuid)
);
CREATE INDEX everwas_entity_page ON everwas_entity (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_entity_name ON everwas_entity (
    hashtextextended(encode(group_id, 'hex'), 1), substr(name_key, 1, 200)
);
CREATE INDEX everwas_entity_created ON everwas_entity (hashtextextended(encode(group_id, 'hex'), 2), (created_at + 2));

CREATE TABLE everwas_episode (
    created_at bigint NOT NULL, valid_at bigint NOT NULL, arrival bigint NOT NULL, uuid bytea NOT NULL,
    group_id bytea NOT NULL, name_key bytea NOT NULL, external_id bytea, source_type bytea NOT NULL, speaker bytea,
    saga_uuid bytea, tokens text COLLATE "C" NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_episode_page ON everwas_episode (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_episode_time ON everwas_episode (
    hashtextextended(encode(group_id, 'hex'), 1), (valid_at + 1), (arrival + 1)
);
CREATE INDEX everwas_episode_created ON everwas_episode (
    hashtextextended(encode(group_id, 'hex'), 2), (created_at + 2), (arrival + 2)
);
CREATE INDEX everwas_episode_external_id ON everwas_episode (
    hashtextextended(encode(external_id, 'hex'), 3), hashtextextended(encode(group_id, 'hex'), 3)
);
CREATE INDEX everwas_episode_saga ON everwas_episode (
    hashtextextended(encode(saga_uuid, 'hex'), 4), (valid_at + 4), (arrival + 4)
);

CREATE TABLE everwas_community (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, name_key bytea NOT NULL,
    tokens text COLLATE "C" NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_community_page ON everwas_community (group_id, substr(uuid, 1, 4096));

CREATE TABLE everwas_saga (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, name_key bytea NOT NULL,
    tokens text COLLATE "C" NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_saga_page ON everwas_saga (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_saga_name ON everwas_saga (hashtextextended(encode(group_id, 'hex'), 1), substr(name_key, 1, 200));

CREATE TABLE everwas_fact (
    created_at bigint NOT NULL, confidence float8 NOT NULL, start bigint NOT NULL, "end" bigint NOT NULL,
    expired_at bigint, recorded_at bigint NOT NULL, holds boolean NOT NULL, is_value boolean NOT NULL,
    replaces boolean NOT NULL, pinned boolean NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL,
    name_key bytea NOT NULL, source bytea NOT NULL, target bytea NOT NULL, tokens text COLLATE "C" NOT NULL,
    body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_fact_page ON everwas_fact (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_fact_relation ON everwas_fact (
    hashtextextended(encode(group_id, 'hex'), 1), hashtextextended(encode(name_key, 'hex'), 1), substr(uuid, 1, 4097)
);
CREATE INDEX everwas_fact_created ON everwas_fact (hashtextextended(encode(group_id, 'hex'), 2), (created_at + 2));
CREATE INDEX everwas_fact_timeline ON everwas_fact (
    hashtextextended(encode(source, 'hex'), 3), hashtextextended(encode(name_key, 'hex'), 3), ("end" + 3)
);
CREATE INDEX everwas_fact_triple ON everwas_fact (
    hashtextextended(encode(source, 'hex'), 4), hashtextextended(encode(name_key, 'hex'), 4),
    hashtextextended(encode(target, 'hex'), 4), ("end" + 4)
);
CREATE INDEX everwas_fact_target ON everwas_fact (
    hashtextextended(encode(target, 'hex'), 5), hashtextextended(encode(name_key, 'hex'), 5), ("end" + 5)
);
CREATE INDEX everwas_fact_replacing ON everwas_fact (
    hashtextextended(encode(source, 'hex'), 6), hashtextextended(encode(name_key, 'hex'), 6), ("end" + 6)
) WHERE replaces;

CREATE TABLE everwas_past_fact (
    created_at bigint NOT NULL, confidence float8 NOT NULL, start bigint NOT NULL, "end" bigint NOT NULL,
    expired_at bigint, recorded_at bigint NOT NULL, replaced_at bigint NOT NULL, holds boolean NOT NULL,
    is_value boolean NOT NULL, replaces boolean NOT NULL, pinned boolean NOT NULL, uuid bytea NOT NULL,
    group_id bytea NOT NULL, name_key bytea NOT NULL, source bytea NOT NULL, target bytea NOT NULL,
    fact_uuid bytea NOT NULL, tokens text COLLATE "C" NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_past_fact_page ON everwas_past_fact (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_past_fact_facts ON everwas_past_fact (
    hashtextextended(encode(group_id, 'hex'), 1), substr(fact_uuid, 1, 4096), (recorded_at + 1)
);
CREATE INDEX everwas_past_fact_history ON everwas_past_fact (
    hashtextextended(encode(fact_uuid, 'hex'), 2), (recorded_at + 2)
);
CREATE INDEX everwas_past_fact_source ON everwas_past_fact (
    hashtextextended(encode(source, 'hex'), 3), hashtextextended(encode(name_key, 'hex'), 3)
);
CREATE INDEX everwas_past_fact_target ON everwas_past_fact (
    hashtextextended(encode(target, 'hex'), 4), hashtextextended(encode(name_key, 'hex'), 4)
);

CREATE TABLE everwas_link (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, type bytea NOT NULL,
    source bytea NOT NULL, target bytea NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_link_page ON everwas_link (
    group_id, hashtextextended(encode(type, 'hex'), 1), substr(uuid, 1, 4096)
);
CREATE INDEX everwas_link_source ON everwas_link (
    hashtextextended(encode(source, 'hex'), 2), hashtextextended(encode(type, 'hex'), 2), substr(target, 1, 4096)
);
CREATE INDEX everwas_link_target ON everwas_link (
    hashtextextended(encode(target, 'hex'), 3), hashtextextended(encode(type, 'hex'), 3), substr(source, 1, 4096)
);

CREATE TABLE everwas_job (
    created_at bigint NOT NULL, arrival bigint NOT NULL, due_at bigint NOT NULL, uuid bytea NOT NULL,
    group_id bytea NOT NULL, episode_uuid bytea NOT NULL, status bytea NOT NULL, tokens text COLLATE "C" NOT NULL,
    body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_job_page ON everwas_job (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_job_episode ON everwas_job (hashtextextended(encode(episode_uuid, 'hex'), 1));
CREATE INDEX everwas_job_queue ON everwas_job (
    hashtextextended(encode(status, 'hex'), 2), hashtextextended(encode(group_id, 'hex'), 2), (arrival + 2)
);

CREATE TABLE everwas_merge (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, kept bytea NOT NULL,
    tokens text COLLATE "C" NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_merge_page ON everwas_merge (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_merge_kept ON everwas_merge (hashtextextended(encode(kept, 'hex'), 1));

CREATE TABLE everwas_redirect (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, target bytea NOT NULL,
    body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_redirect_page ON everwas_redirect (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_redirect_target ON everwas_redirect (hashtextextended(encode(target, 'hex'), 1));

CREATE TABLE everwas_shelved_claim (
    created_at bigint NOT NULL, place bigint NOT NULL, turn bigint NOT NULL, removed_at bigint NOT NULL,
    supports boolean NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, shelf_uuid bytea NOT NULL,
    owner_uuid bytea NOT NULL, episode_uuid bytea, shape bytea NOT NULL, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_shelved_claim_page ON everwas_shelved_claim (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_shelved_claim_episode ON everwas_shelved_claim (hashtextextended(encode(episode_uuid, 'hex'), 1));
CREATE INDEX everwas_shelved_claim_place ON everwas_shelved_claim (
    hashtextextended(encode(shelf_uuid, 'hex'), 2), (place + 2)
);
CREATE INDEX everwas_shelved_claim_sources ON everwas_shelved_claim (
    hashtextextended(encode(shelf_uuid, 'hex'), 3), substr(episode_uuid, 1, 4096)
);
CREATE INDEX everwas_shelved_claim_shape ON everwas_shelved_claim (
    hashtextextended(encode(shelf_uuid, 'hex'), 4), hashtextextended(encode(shape, 'hex'), 4), (place + 4)
);
CREATE INDEX everwas_shelved_claim_turn ON everwas_shelved_claim (
    hashtextextended(encode(shelf_uuid, 'hex'), 5), hashtextextended(encode(shape, 'hex'), 5), (turn + 5), (place + 5)
);

CREATE TABLE everwas_restatement (
    created_at bigint NOT NULL, uuid bytea NOT NULL, group_id bytea NOT NULL, shelf_uuid bytea NOT NULL,
    episode_uuid bytea, body bytea NOT NULL, PRIMARY KEY (uuid)
);
CREATE INDEX everwas_restatement_page ON everwas_restatement (group_id, substr(uuid, 1, 4096));
CREATE INDEX everwas_restatement_episode ON everwas_restatement (hashtextextended(encode(episode_uuid, 'hex'), 1));
CREATE INDEX everwas_restatement_history ON everwas_restatement (
    hashtextextended(encode(shelf_uuid, 'hex'), 2), (created_at + 2)
);

-- With fastupdate, every look-up would first read through a list of the latest rows.
CREATE INDEX everwas_entity_tokens ON everwas_entity USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);
CREATE INDEX everwas_episode_tokens ON everwas_episode USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);
CREATE INDEX everwas_community_tokens ON everwas_community USING gin (string_to_array(tokens, ' '))
    WITH (fastupdate = off);
CREATE INDEX everwas_saga_tokens ON everwas_saga USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);
CREATE INDEX everwas_fact_tokens ON everwas_fact USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);
CREATE INDEX everwas_past_fact_tokens ON everwas_past_fact USING gin (string_to_array(tokens, ' '))
    WITH (fastupdate = off);
CREATE INDEX everwas_job_tokens ON everwas_job USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);
CREATE INDEX everwas_merge_tokens ON everwas_merge USING gin (string_to_array(tokens, ' ')) WITH (fastupdate = off);

-- Each record has a row here, with no vector while it is pending. Setting one then leaves the record's indexes alone.
CREATE TABLE everwas_entity_vector (uuid bytea PRIMARY KEY, group_id bytea NOT NULL, vector bytea);
CREATE INDEX everwas_entity_pending ON everwas_entity_vector (group_id) WHERE vector IS NULL;
CREATE TABLE everwas_episode_vector (uuid bytea PRIMARY KEY, group_id bytea NOT NULL, vector bytea);
CREATE INDEX everwas_episode_pending ON everwas_episode_vector (group_id) WHERE vector IS NULL;
CREATE TABLE everwas_community_vector (uuid bytea PRIMARY KEY, group_id bytea NOT NULL, vector bytea);
CREATE INDEX everwas_community_pending ON everwas_community_vector (group_id) WHERE vector IS NULL;
CREATE TABLE everwas_fact_vector (uuid bytea PRIMARY KEY, group_id bytea NOT NULL, vector bytea);
CREATE INDEX everwas_fact_pending ON everwas_fact_vector (group_id) WHERE vector IS NULL;
