-- Values, replacing facts and pins. No fact of format 1 has any, so no row is rewritten.

ALTER TABLE Fact ADD COLUMN is_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE Fact ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
ALTER TABLE Fact ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
CREATE INDEX fact_replacing ON Fact (source, name_key, replaces) WHERE replaces = 1;

ALTER TABLE PastFact ADD COLUMN is_value INTEGER NOT NULL DEFAULT 0;
ALTER TABLE PastFact ADD COLUMN replaces INTEGER NOT NULL DEFAULT 0;
ALTER TABLE PastFact ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
