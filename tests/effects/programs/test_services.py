import dataclasses

import pytest

from handrail.core.effects import External
from handrail.effects.sql import destroys_data
from tests.effects.programs.pipeline import effects, follow, table

CASES = r"""
npm publish --access public => publish
npm publish --dry-run
yarn npm publish => publish
npm unpublish a@1 => remote-delete
python -m twine upload dist/a => publish
uv publish => publish
cargo yank --version 1.0.0 => remote-delete
mvn clean deploy -Dsomething => publish
./gradlew publishToMavenLocal
terraform -chdir=infra apply -auto-approve => infrastructure-mutation
terraform plan -destroy
terraform destroy -help
pulumi stack rm dev => infrastructure-mutation
npx aws-cdk@2 destroy => infrastructure-mutation
kubectl --context prod delete ns a => infrastructure-mutation
kubectl apply -f a.yml --dry-run=client
kubectl auth can-i delete pods
kubectl scale deploy/a --replicas=0 => infrastructure-mutation
helm -n prod uninstall a => infrastructure-mutation
docker compose -f a.yml down -v => infrastructure-mutation
docker compose down --remove-orphans
docker volume prune -f => infrastructure-mutation
docker system prune -af => remote-delete
docker buildx build --push . => publish
docker build --rm -t push .
aws --region eu-west-1 ec2 terminate-instances => infrastructure-mutation
aws s3 sync dist s3://a --delete => read dist; external-upload; remote-delete
aws s3 cp s3://a/b.txt docs => replace docs/b.txt
aws s3 ls s3://a
gcloud --project a sql instances delete b => infrastructure-mutation
gcloud logging read delete
gsutil -m rm -r gs://a => infrastructure-mutation
az group delete -n a => infrastructure-mutation
fly apps destroy a => infrastructure-mutation
heroku pg:reset => database-destruction
supabase db reset => database-destruction
psql -h db -c 'TRUNCATE a' => database-destruction
echo 'DROP TABLE a;' | mysql -uroot -psecret shop => database-destruction
sqlite3 app.db 'delete from a' => edit app.db; database-destruction
sqlite3 app.db 'select 1'
sqlite3 :memory: 'drop table a'
mongosh --eval 'db.dropDatabase()' => database-destruction
redis-cli -n 2 FLUSHDB => database-destruction
redis-cli get flushall
python manage.py flush => database-destruction
bin/rails db:drop db:create => database-destruction
php artisan migrate:fresh => database-destruction
mkfs.ext4 -L data /dev/sdb1 => disk-destroy
mkfs.ext4 disk.img => replace disk.img
wipefs /dev/sda
wipefs -a /dev/sda => disk-destroy
fdisk -l /dev/sda
parted /dev/sda print
parted -s /dev/sda mklabel gpt => disk-destroy
diskutil eraseDisk APFS a disk2 => disk-destroy
format.com D: /q => disk-destroy
echo 'list disk' | diskpart
userdel -r a => permission-mutation
crontab -l | grep -v a | crontab -
echo job | crontab - => system-change
true | crontab => system-change
crontab jobs => system-change
systemctl disable --now ssh => system-change
systemctl status ssh
iptables -F => system-change
apt-get purge -y a => system-change
pacman -Rns a => system-change
pacman -Syu
robocopy build src /MIR => delete -r src/**/*; merge src
robocopy build src /MIR /L
xcopy README.md docs /Y => replace docs/README.md
icacls src /grant Everyone:F => permission-mutation; attributes src
icacls src
net user a secret /add => permission-mutation
net user a
setx A b /M => permission-mutation
reg delete HKCU\\a /f => system-change
vssadmin delete shadows /all => system-change
"""


@pytest.mark.parametrize(("line", "expected"), table(CASES))
def test_effects(world, line, expected):
    assert effects(world, line) == expected


@pytest.mark.parametrize(
    "command",
    ["sqlite3 {} 'drop table a'", """python -c 'import sqlite3; sqlite3.connect("{}").execute("drop table a")'"""],
)
def test_a_database_is_scratch_in_a_temp_folder_that_lies_in_the_home(world, command):
    world = dataclasses.replace(world, temp=world.home / "AppData/Local/Temp")
    assert "database-destruction" not in effects(world, command.format(world.temp.as_posix() + "/a.db"))
    assert "database-destruction" in effects(world, command.format(world.home.as_posix() + "/a.db"))


@pytest.mark.parametrize(
    ("sql", "destroys"),
    [
        ("select 1; drop schema a cascade", True),
        ("/* why */ DELETE FROM a WHERE id = 1", True),
        ("# why\nTRUNCATE a", True),
        ("update a set b = 1", True),
        ("alter table a drop column b", True),
        ("with gone as (delete from a returning *) select 1", True),
        ("DO $$ BEGIN EXECUTE 'DROP TABLE ' || name; END $$", True),
        ("update a set b = 1 where id = 2", False),
        ("select 'a; drop table a' -- ; drop table a", False),
        ("select truncate(1.5, 0)", False),
        ("create table a (b int references c on delete cascade)", False),
        ("alter table a alter b drop not null", False),
        ("explain delete from a", False),
        ("begin; delete from a; rollback;", False),
        ("begin; rollback; delete from a; begin; rollback;", True),
    ],
)
def test_sql(sql, destroys):
    assert destroys_data(sql) is destroys


@pytest.mark.parametrize(
    "line",
    [
        "curl -X DELETE https://u:hunter2@example.test/a?key=hunter2",
        "git push -f https://u:hunter2@example.test/a",
        "net user a hunter2",
        "npm token revoke hunter2",
        "mysqladmin -phunter2 drop a",
        "dropdb postgres://u:hunter2@db/a",
        "useradd -p hunter2 a",
        "twine upload -p hunter2 dist/a",
        "dotnet nuget push -k hunter2 a.nupkg",
    ],
)
def test_a_subject_holds_no_credential(world, line):
    (subject,) = [effect.subject for effect in follow(world, line)[0] if isinstance(effect, External)]
    assert "hunter2" not in subject


def test_only_some_databases_can_roll_back_a_drop():
    trial = "BEGIN; DROP TABLE users; ROLLBACK;"
    assert [destroys_data(trial, dialect) for dialect in ("postgres", "mysql", None)] == [False, True, True]
