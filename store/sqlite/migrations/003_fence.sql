-- From here on, `user_version` is the format's version and this table counts the scripts that have run.
CREATE TABLE Migration (steps INTEGER NOT NULL);

-- A server of format 1 that is still running would drop the new fields of any record that it rewrote. Every commit
-- writes its group's row, so these fail on a connection that lacks the function, with its name as the message.
CREATE TRIGGER fence_insert BEFORE INSERT ON "Group" BEGIN SELECT "format version 2, which the store has now. Upgrade Everwas"(); END;
CREATE TRIGGER fence_update BEFORE UPDATE ON "Group" BEGIN SELECT "format version 2, which the store has now. Upgrade Everwas"(); END;
