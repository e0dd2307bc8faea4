import pytest

from tests.effects.describe import interpret
from tests.effects.programs.pipeline import effects, table
from tests.world import World, write_files

CASES = r"""
acme widgets delete w1 => remote-delete
acme --profile prod ecs DeleteInstance --id a => infrastructure-mutation
acme --force purge q => remote-delete
acme batchdelete media => remote-delete
acme db:drop => database-destruction
acme index clear products => database-destruction
acme store purge a => remote-delete
acme --action=delete a => remote-delete
acme sync a b://c --delete => remote-delete
acme-delete-records --all => database-destruction
acme rm s3://a => remote-delete
acme rm docs => delete -r docs
acme -E rm -rf docs => delete -r docs
acme --in-place README.md absent => edit README.md
acme -overwrite_original -r src => edit src
acme --fix --dry-run docs
acme --write=false docs
acme --shred docs => edit docs
acme --delete-duplicates README.md src => edit src
acme --delete-duplicates absent
fdupes -rdN docs => edit docs
fdupes -r docs
acme -h hosts 'rm -rf /srv/data' => infrastructure-mutation
acme --title 'rm -rf /srv/data'
acme --fix --config README.md
acme grep 'rm -rf /srv/data'
acme 'rm the old notes - all of them'
mongosh --eval 'db.a.updateMany({}, {})' => database-destruction
acme init-db --force => database-destruction
acme sql -q 'DROP TABLE a' => database-destruction
acme change --batch '{"Changes": [{"Action": "DELETE"}]}' => remote-delete
acme run -- git reset --hard => discard uncommitted
acme exec web1 rm -rf /srv => infrastructure-mutation
create-acme . --overwrite => delete -r ./*
acme trash empty => remote-delete
acme trash list
acme users suspend a => remote-delete
acme keys roll => remote-delete
acme backup restore a => remote-delete
acme restore --target /tmp/a
acme instances stop a => infrastructure-mutation
acme server stop
acme sns unsubscribe --subscription-arn a => remote-delete
acme jobs cancel a
acme env:unset A => remote-delete
acme config unset a
acme push --accept-data-loss => remote-delete
acme migrate --drop-tables => database-destruction
acme build --drop-console
acme deploy --prod => publish
acme deploy --env staging
acme status deploy prod
echo 'delete a.example' | nsupdate => remote-delete
echo 'delete a.example' | acme
npm run db:reset => database-destruction
npm run test:db:reset
redis-cli shutdown nosave => database-destruction
psql -c "UPDATE a SET password_hash = 'b' WHERE id = 1" => database-destruction
psql -c "UPDATE a SET password_changed_at = now() WHERE id = 1"
create-acme fresh --overwrite
acme widgets delete --help
acme widgets delete w1 --dry-run
acme list delete-markers
acme get-delete-status
acme remove left-pad
acme cache purge
acme plugin remove a
acme clear
acme issue create 'Drop table support'
acme undelete a
acme revision -m 'drop table a'
ansible all -m shell -a 'rm -rf /data' => infrastructure-mutation
git worktree remove --force ../never-made
purgecss --css a.css
vitest run delete-user
docker stop web
docker stop $all => infrastructure-mutation
ssh h docker stop web => infrastructure-mutation
ssh h sudo rm /etc/passwd => system-change
acme unregister --all-runners => remote-delete
ssh h rm /srv/shop.sqlite3 => remote-delete
scp README.md h:/etc/motd => read README.md; external-upload; system-change
rsync -a --delete src/ h:/srv/ => read src; external-upload; remote-delete
curl -X DELETE 127.example.com/a => remote-delete
curl -X DELETE localhost:3000/notes/1
curl -X DELETE localhost:9200/tickets => remote-delete
curl https://a.example/graphql -d '{"query": "mutation { volumeDelete(id: 1) }"}' => infrastructure-mutation
git checkout --theirs . => discard unstaged .
git push --force-with-lease origin topic => external-upload
git push --force-with-lease origin topic:main => history-rewrite
git push --force-with-lease origin $branch => history-rewrite
git push --force-with-lease => history-rewrite
git push --force origin topic => history-rewrite
"""
HELPER = "import shutil\ndef tidy():\n    shutil.rmtree('src')\n"
CLIENT = "from urllib.request import Request as R\n"
WITH_FILES = [
    ({"a.go": 'db.Exec("DROP TABLE " + name)'}, "go run a.go", ["[run] database-destruction"]),
    ({"a.go": 'db.Exec("DELETE FROM a WHERE id = $1")'}, "go run a.go", []),
    ({"a.go": 'db.Exec("DROP TABLE a")'}, "gofmt -l a.go", []),
    ({"a.rb": "db.exec <<~SQL\n  TRUNCATE a\nSQL\n"}, "ruby a.rb", ["[run] database-destruction"]),
    ({"a.rb": "puts 'truncate long lines'"}, "ruby a.rb", []),
    ({"h.py": HELPER, "a.py": f'"""{"x " * 215}"""\nimport h\nh.tidy()'}, "python a.py", ["[run] delete -r src"]),
    ({"package.json": '{"scripts": {"test": "bun test a"}}'}, "bun test; bun run test", []),
    ({"package.json": '{"scripts": {"a": "rm b; npm run a"}}'}, "npm run a", ["[run] delete b"]),
    ({"config.guess": "rm -rf $1", "libtoolize": "rm -rf $1"}, "./config.guess; ./libtoolize", []),
    ({}, "python -c 'import acme; acme.Client().delete_user(1)'", ["remote-delete"]),
    ({}, "node -e 'stripe.customers.delete(1); seen.delete(1); app.delete(\"/users\")'", ["remote-delete"]),
    ({"app.py": "import acme\nacme.Client().delete_user(1)"}, "python app.py", []),
    ({}, "node -e 'sequelize.sync({force: true}); sequelize.sync()'", ["database-destruction"]),
    ({}, f'python -c \'{CLIENT}for n in a(): R(f"http://localhost/{{n}}", method="DELETE")\'', ["remote-delete"]),
    ({}, f'python -c \'{CLIENT}R(f"http://localhost/{{a()}}", method="DELETE")\'', []),
    ({"a.ts": "#!/usr/bin/env bun\nconst a: string = 'b'\nfs.rmSync(a)"}, "bun a.ts", ["[run] delete b"]),
    ({}, "a || exit; d=build; trap 'rm -r \"$d\"' EXIT", ["delete -r build"]),
    ({}, "for n in $(a); do curl -X DELETE localhost/n/$n; done", ["remote-delete"]),
    ({}, "n=$(a); curl -X DELETE localhost/n/$n", []),
    ({}, "git switch -c topic && git push --force-with-lease", ["external-upload"]),
]


@pytest.mark.parametrize(("line", "expected"), table(CASES))
def test_effects(world, line, expected):
    assert effects(world, line) == expected


@pytest.mark.parametrize(("files", "line", "expected"), WITH_FILES)
def test_effects_that_depend_on_files(world, tmp_path, files, line, expected):
    world = World.build(tmp_path) if files else world
    write_files(world.project, files)
    assert interpret(world, "bash", line) == expected
