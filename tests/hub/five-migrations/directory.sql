CREATE TABLE public._sqlite_migrations (
    id bigint,
    migration_set text,
    name text,
    applied_at text
);
CREATE TABLE public.audit (
    key bigint NOT NULL,
    "time" text NOT NULL,
    kind text NOT NULL,
    number bigint NOT NULL,
    event text NOT NULL,
    subject text,
    details text NOT NULL,
    previous text NOT NULL,
    hash text NOT NULL,
    note bytea
);
CREATE TABLE public.changes (
    revision bigint NOT NULL,
    person_key bigint NOT NULL
);
CREATE TABLE public.commits (
    revision bigint NOT NULL
);
CREATE TABLE public.crops (
    key bigint NOT NULL,
    person_key bigint NOT NULL,
    portrait text,
    focal_px double precision,
    sealed bytea NOT NULL
);
CREATE TABLE public.former_cards (
    card_digest text NOT NULL,
    person_key bigint NOT NULL
);
CREATE TABLE public.gates (
    name text NOT NULL,
    public_key text,
    token_digest text,
    sealed bytea NOT NULL
);
CREATE TABLE public.head (
    is_head boolean
);
CREATE TABLE public.people (
    key bigint NOT NULL,
    uid text NOT NULL,
    log_key text NOT NULL,
    person_digest text NOT NULL,
    card_digest text,
    waiting boolean NOT NULL,
    seen_s double precision NOT NULL,
    warned_s double precision,
    sealed bytea NOT NULL,
    access text
);
CREATE TABLE public.salts (
    person_key bigint NOT NULL,
    salt bytea NOT NULL
);
ALTER TABLE ONLY public.salts ALTER COLUMN salt SET STATISTICS 0;
CREATE TABLE public.state (
    name text NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.templates (
    person_key bigint NOT NULL,
    model_hash text NOT NULL,
    pooled bytea,
    singles bytea NOT NULL
);
CREATE TABLE public.tombstones (
    uid text NOT NULL,
    revision bigint NOT NULL,
    person_digest text,
    sealed bytea
);
CREATE TABLE public.uploads (
    gate text NOT NULL,
    kind text NOT NULL,
    number bigint NOT NULL,
    sealed bytea NOT NULL
);
INSERT INTO public._sqlite_migrations VALUES (1, 'facegate', 'create_people_enrolments_and_decisions', '2027-01-07 18:13:05.614870+00:00');
INSERT INTO public._sqlite_migrations VALUES (2, 'facegate', 'note_the_sensor_of_each_crop', '2027-01-07 18:13:05.615262+00:00');
INSERT INTO public._sqlite_migrations VALUES (3, 'facegate', 'seal_and_audit', '2027-01-07 18:13:05.619641+00:00');
INSERT INTO public._sqlite_migrations VALUES (4, 'facegate', 'stamp_each_field', '2027-01-07 18:13:05.624648+00:00');
INSERT INTO public._sqlite_migrations VALUES (5, 'facegate', 'add_groups_and_gates', '2027-01-07 18:13:05.625927+00:00');
INSERT INTO public.audit VALUES (1, '2027-01-07T18:13:05.627Z', 'admin', 1, 'init', NULL, '{"user": "root"}', '', 'e1abac38df64191dd397ef5431bf2153', NULL);
INSERT INTO public.audit VALUES (2, '2027-01-07T18:13:06.467Z', 'admin', 2, 'enroll', '3fd5b25557cbcdd264349560c5f7c43b', '{"user": "warden", "captures": 0}', 'e1abac38df64191dd397ef5431bf2153', '1ad9c1fa3cd543b2b0330d02ab901c42', NULL);
INSERT INTO public.audit VALUES (3, '2027-01-07T18:13:06.531Z', 'admin', 3, 'gate add', NULL, '{"user": "warden", "name": "t\u00fcr", "enrols": false}', '1ad9c1fa3cd543b2b0330d02ab901c42', '99bc99186612d8fa7c148f22bd208851', NULL);
INSERT INTO public.audit VALUES (4, '2027-01-07T18:13:06.537Z', 'accept', 1, 'card_only', '3fd5b25557cbcdd264349560c5f7c43b', '{"mode": "verify", "score": null, "channel_scores": {}}', '', '700c25c31d4f4bd1f4ad7235edefcdc2', NULL);
INSERT INTO public.audit VALUES (5, '2027-01-01T08:03:00.000Z', 'accept', 2, 'match', '3fd5b25557cbcdd264349560c5f7c43b', '{"mode": "identify", "score": 7.5, "gate": "t\u00fcr", "gate_entry": 1, "gate_hash": "00000000000000000000000000000001", "received": "2027-01-07T18:13:06.547Z"}', '700c25c31d4f4bd1f4ad7235edefcdc2', '4333a13d8c3cd9bc116ef3951ae5c49a', NULL);
INSERT INTO public.audit VALUES (6, '2027-01-02T08:03:00.000Z', 'reject', 1, 'locked_out', '3fd5b25557cbcdd264349560c5f7c43b', '{"mode": "verify", "score": null, "gate": "t\u00fcr", "gate_entry": 2, "gate_hash": "00000000000000000000000000000002", "received": "2027-01-07T18:13:06.547Z"}', '', '34bc3e542079c92bedfa34d45c9494f9', NULL);
INSERT INTO public.audit VALUES (7, '2027-01-03T08:03:00.000Z', 'admin', 4, 'held_open', NULL, '{"user": "facegate", "gate": "t\u00fcr", "gate_entry": 3, "gate_hash": "00000000000000000000000000000003", "received": "2027-01-07T18:13:06.547Z"}', '99bc99186612d8fa7c148f22bd208851', 'cb534b046b820f7cd72510bfa17e6d3d', '\xb520663be0fa363ccb96d437d27176d304db04ebb62c9bc56e3edd86205676095fc083');
INSERT INTO public.changes VALUES (1799345586492585, 1);
INSERT INTO public.commits VALUES (1799345586492585);
INSERT INTO public.gates VALUES ('tür', NULL, 'f939f9f269eeae4f701094a92b8d234f', '\xb363bcd7d029f742091b0c85873211dc9955d1b496f6e3ff5e83e4fa7cf46e6f912a23acb60b8fa56bc5a0f55cb16632be8564e68e8fa359edd5da94bf2363ff229c2b4aed81acf85938f6d01303b5c6521df79e114b8ac62c48aeeeb8e9d28c2a567d1b567054e41b99aa16073e98282480552da17e1168c89ed2b3d91d8503c99b052e92e724ec6140df037af4b6f572928952baabca564fc105f0f14ffd9e45a2aa0d674d52d82cb420bd89f9ff355365c440b3be67b8a24f0f739d536ca8186f18f33f2f107980e8a713ea0188f8ee402460e5f7059c83d1ccf3dcfb66d3c399c40b64675a98dff01fdee3a95cabc5aac457e33d162d0eeda6a9843d1190a33342a765beec78588fda672c7b19a6f4e359af746a65558e7aaba4d300613daf9f161290d3e4f4c8d3a12d2918a0da2e5d9175e4fba186cb7e5ff05b50fe4e92334bccc54ffee2b61e');
INSERT INTO public.head VALUES (true);
INSERT INTO public.people VALUES (1, '3fd5b23648dabf2eb4c7dacd8fc50f35', '3fd5b25557cbcdd264349560c5f7c43b', 'ba6b277a2e322bb3384e7eba34bf1fd4', 'b6169f4f4df8a4e1b8ae5f9f3b551c56', true, 0, NULL, '\xc3e723a685e269ba2c294600f3728f5c8131cd8ffd590d045e75b580a44fc6e2544442a8687c9455fc8eac691855a70f952ee884032ea3a64f8bb715bff15586fe04d307609189ae8d1180e1a73e875250860acdee7881e6d7fe8e864d8af409847ae37a87f244dc7cc657871535996d0043966a5a9d24243387c713e37d5cc65e571fdb391be671b3bc4bda65fc730080c419748b5d71cf17935e25472bbab859df49c286a40af2646195341641bdff57775e8bf940a3ab1698d37132c84dcd656cb673d15b33c271d817f238e283a53471819aa20f77e3ac18fc7d9ab36293cb8cb3b11840acf4da6c8190daff50bbb5e9ba5a1ef63977b3fa0875ee592b6ee55248425c434cfb09e1685969d4e71b46e422c3bc546d7c97490a038da8d51b684de679e2fa867570fb5d1a4b90b4051b4a52a571c30213201f4582cd630510302933f7e024947fd9bcb869389e65edb65c650b3fdfdf213d0f65c075f8829f27dcc0106804b20bbefb8c428498e1115c0e669e5506f30259a832266dbf9c13a762f787ad5e2a269c90986aa5ff152453815b0379ab8eb425cc8fccd3b61c112eabb6066eef8128dbbf67406e39c502bc72aec22c2c8fc29a4645208addeb2b99b87662c44353165384b59e0cad98bdd0bdedad53a30a934cd025fed2ac015b68a24de170', 'everyone');
INSERT INTO public.salts VALUES (1, '\x185f63a48ef42781900a7c0b9160b05e');
INSERT INTO public.state VALUES ('running time', '\x6d7a8e0f62f0899ee1a7d2082cd8e82536c628d889ff3768f566c227b5');
INSERT INTO public.state VALUES ('policy', '\x5b66f352760999c03984ae8d5f43489c44a3bcb14913de6f3805f9fa9295b08c');
INSERT INTO public.state VALUES ('membership of a hub', '\x17dbe2e2ca9f088882bad07733cad9b995bed481a37cc66bc4f071622fd98f3b');
INSERT INTO public.state VALUES ('bytes journalled', '\x93a75179e65fc584b85d4f968bea0e2aeff925329a5dc22a4106e1ec56');
INSERT INTO public.state VALUES ('key check', '\xa944d8acda672f97774a1ab883bfd96b76080fb9c3b5e293dae117c10f1331bb');
INSERT INTO public.state VALUES ('hub''s policy', '\xb76c5bd14fc8d0493aa7e0780bdfc3ff43534d0080a89c23f43d25e25306bbc1');
INSERT INTO public.state VALUES ('bound of the log', '\x77bfe7f37bd1fa093f8979d07ab751eadc8f7315d46046f3700919670d9d5f796719df4f');
INSERT INTO public.state VALUES ('record of the clock', '\x9c8e40c1051ef3c31e10bf84ddcd33935bbeda0a3b10f296c3d67e91ae64a2834cab97f9e8b0b709086a185611dbf27ff7fd7297d91974aa7569a98b01251a93f744a6e09e987ff4b72204ffc1b7d7938d3638384e51dffe550170b3428917250ca79838349f7776f30dcda08401f17465dd125ab53a11539982733b78fa3a85d4b5663b24b847cedef91688a9a4e7ede3c2c67c61788dcfb2795af789aab9ea36');
INSERT INTO public.state VALUES ('record of the log''s ends', '\xe8b2e902ebec067da7a433b7f4be558961702f06fa909b60bd29d6fef944bf919e4a02d4e5e36b9f53fac85f3637bc56aef9820043ab7e19ef92e7f0f49894054f4e10d44b20af302ab38a71d2972ae6640b30d8dff6342b8b22d52b29328952d307ac63a1ae09e2338a56b98f747f39dd9720b87bd2636010a9d5625278c8cde1a1fb55310af0a96af0b4ff6f2c3f1d1c6d397b5a94398a941c41151a6e81be11074ea9cf5967d4f1c689040a53a8c3b849c83596786f431899b1965fdbca57f03edc9425e0d1e0ad88e79f58eb7e32e0b027ae1a9088f996d18fd4ef998bbbce3c9e331d99f669fb7513c31982edbafe65bbfcba346833effb0f4c369d74038971f004561bcb8b');
INSERT INTO public.state VALUES ('end of the log ', '\xaac93e1ef7c535f193cbf377f4e912f1610df4f9812879460263e4564b9a49a191940da6c86b0e3da1d1251b5c249629b2fe6b539323b62b563497f8327ea7cf082392080443427b6a6f1cf77f090e98c9ed0f989f7d08da6c701af28f8feb9415295b8653a7841c4850b0d4cdbabb1714e8cb039b3531da9586c61d392a76e8f6967e762ea6abf3d95798bfe6d89602640caa49c3513db9fe0558cd8c93688388304c3a38f38455d5b5ebf3ad82b73022eb07271e080d41f8eab47df38e01119a30ce67b6d6041cd56739cda6f5884f30dacc1c70196c9bcc2d5eab76ddb1fd2af1587b4179aa5c971215cf3a118dbe8ab8571c4b16');
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_person_key_key UNIQUE (person_key);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.crops
    ADD CONSTRAINT crops_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.former_cards
    ADD CONSTRAINT former_cards_pkey PRIMARY KEY (card_digest, person_key);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_public_key_key UNIQUE (public_key);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_token_digest_key UNIQUE (token_digest);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_card_digest_key UNIQUE (card_digest);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_log_key_key UNIQUE (log_key);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_person_digest_key UNIQUE (person_digest);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_uid_key UNIQUE (uid);
ALTER TABLE ONLY public.salts
    ADD CONSTRAINT salts_pkey PRIMARY KEY (person_key);
ALTER TABLE ONLY public.state
    ADD CONSTRAINT state_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_pkey PRIMARY KEY (person_key);
ALTER TABLE ONLY public.tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (uid);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (gate, kind, number);
CREATE INDEX audit_key_idx ON public.audit USING btree (key) WHERE (note IS NOT NULL);
CREATE INDEX audit_kind_number_idx ON public.audit USING btree (kind, number);
CREATE INDEX audit_subject_idx ON public.audit USING btree (subject) WHERE (subject IS NOT NULL);
CREATE INDEX audit_time_idx ON public.audit USING btree ("time");
CREATE INDEX crops_person_key_idx ON public.crops USING btree (person_key);
CREATE INDEX former_cards_person_key_idx ON public.former_cards USING btree (person_key);
CREATE INDEX people_key_idx ON public.people USING btree (key) WHERE waiting;
CREATE INDEX people_warned_s_seen_s_idx ON public.people USING btree (warned_s, seen_s);
CREATE INDEX tombstones_person_digest_idx ON public.tombstones USING btree (person_digest);
CREATE INDEX tombstones_revision_idx ON public.tombstones USING btree (revision);
ALTER TABLE ONLY public.crops
    ADD CONSTRAINT crops_person_key_fkey FOREIGN KEY (person_key) REFERENCES public.people(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.former_cards
    ADD CONSTRAINT former_cards_person_key_fkey FOREIGN KEY (person_key) REFERENCES public.people(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_person_key_fkey FOREIGN KEY (person_key) REFERENCES public.people(key) ON DELETE CASCADE;
