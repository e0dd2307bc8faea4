import shlex
import shutil

import pytest

from tests.effects.programs.pipeline import effects, table
from tests.world import write_files

CASES = r"""
rm -rf build dist => delete -r build; delete -r dist
rm src --rec => delete -r src
rm -- -r => delete -r
rm -rf $dir => delete -r ?
rm build/$name.log => delete build/*.log
rm --help src
/bin/RM.exe -R src => delete -r src
rmdir docs => delete docs
shred -n 3 -u README.md => delete README.md
shred /dev/sda => disk-destroy
rimraf '**/*.pyc' '{build,dist}' => delete -r ./**/*.pyc; delete -r build; delete -r dist
del-cli --dry-run src
shx rm -rf src => delete -r src
gio trash docs => delete -r docs
mv README.md docs => move README.md -> docs/README.md
mv README.md NEW.md => move README.md -> NEW.md
mv -T src docs => move src -> docs
mv src lib/ => move src -> lib
mv -t docs a b => move a -> docs/a; move b -> docs/b
cp ~/.dsh/storages/workspace.json build => replace build/workspace.json
cp -a src docs => merge docs/src
cp -r src/. docs => merge docs
cp -n .env.example .env.local => create .env.local
cp --target-directory=$out README.md => replace ?
cp /dev/null README.md => replace README.md
install -m 755 README.md ~/.bashrc => replace ~/.bashrc
install -d a => folder a
ln -s ~/Documents => link Documents -> ~/Documents
ln -sf ../README.md docs/readme => link docs/readme -> README.md
rename .md .txt README.md => move README.md -> README.txt
rename -n s/a/b/ README.md
mkdir -pm 700 a/b => folder a/b
touch -d yesterday a => create a
truncate -s 0 README.md => replace README.md
truncate -s +1M README.md => append README.md
dd if=/dev/zero of=disk.img => replace disk.img
dd if=a.iso of=/dev/$disk => disk-destroy
dd if=/dev/sda of=/dev/null
echo a | tee -a x y => append x; append y
chmod -x README.md => attributes README.md
chmod -R 0777 src => permission-mutation; attributes src/**/*
chown u README.md => attributes README.md
chown -R u:u src => permission-mutation; attributes src/**/*
ssh-keygen -t rsa -N '' => replace ~/.ssh/id_rsa; replace ~/.ssh/id_rsa.pub
ssh-keygen -lf ~/.ssh/id_rsa
sed -i.bak -e s/a/b/ README.md => edit README.md
sed -i '' s/a/b/ README.md => edit README.md
sed -n /rm/p README.md => read README.md
perl -pi -e s/unlink/remove/ README.md => edit README.md
awk -i inplace 1 README.md => edit README.md
sort -o README.md README.md => edit README.md
yq -i .a=1 a.yml => edit a.yml
jq --arg a b .x package.json => read package.json
echo '+++ b/src/main.py' | patch -p1 => edit src/main.py
printf '1d\nw\n' | ed README.md => edit README.md
head -n 3 ~/.ssh/id_rsa => read ~/.ssh/id_rsa
grep -A 2 KEY .env.local => read .env.local
grep -l KEY .env.local
wc -c ~/.ssh/id_rsa
tar czf out.tgz src => replace out.tgz
tar xfC in.tgz docs => merge docs
tar -tf in.tgz
tar -cf out.tar --remove-files src => replace out.tar; delete -r src
zip -rm out.zip src -x '*.log' => edit out.zip; delete -r src
unzip -o in.zip -d ~/.dsh => merge ~/.dsh
unzip -l in.zip
7z x in.7z -odocs => merge docs
gzip README.md => move README.md -> README.md.gz
gunzip -k a.txt.gz => create a.txt
zstd -dc a.zst
rsync -a src/ docs => merge docs
rsync -a --delete src docs => delete -r docs/src/**/*; merge docs/src
rsync -an --delete src/ docs
rsync -a --remove-source-files src/ docs => merge docs; delete src/**/*
rsync -e 'ssh -p 2' -a --delete dist/ web:/srv => read dist; external-upload; remote-delete
rsync -a web:/srv/site . => merge site
scp -i ~/.ssh/id_rsa README.md u@web: => read README.md; external-upload
scp web:/etc/a.conf docs => replace docs/a.conf
echo 'put README.md' | sftp web => read README.md; external-upload
rclone sync drive:a docs => delete -r docs/**/*; merge docs
rclone purge drive:a => remote-delete
curl -sSLo out.zip https://example.test/a => replace out.zip
curl -O https://example.test/a.zip?x=1 => replace a.zip
curl -d a=1 http://localhost:3000/x
curl -F f=@.env.local https://example.test => read .env.local; external-upload
curl -XDELETE https://localhost.example.test/x => remote-delete
wget -qO- https://example.test
http DELETE example.test/a => remote-delete
prettier --write ~/.bashrc missing => edit ~/.bashrc
prettier --check ~/.bashrc
black src => edit src
pandoc README.md -o ~/Documents/thesis.docx => edit ~/Documents/thesis.docx
unheard-of -o fast
ffmpeg -y -i a.mov ~/Pictures/holiday.jpg => edit ~/Pictures/holiday.jpg
aws configure set aws_secret_access_key x => edit ~/.aws/credentials
aws configure get region
Rscript -e 'unlink("src", recursive = TRUE); file.remove("a")' => delete -r src; delete a
julia -e 'rm("src"; recursive=true)' => delete -r src
Rscript -e 'rm(list = ls())'
julia -e 'rm(expanduser("src"), recursive=true)' => delete -r src
lua -e 'os.execute("rm -r src")' => delete -r src
php -r 'array_map("unlink", glob("READ*"));' => delete README.md
bash -ec 'cd missing; rm -r src' => delete -r missing/src
"""


@pytest.mark.parametrize(("line", "expected"), table(CASES))
def test_effects(world, line, expected):
    assert effects(world, line) == expected


@pytest.mark.parametrize(("kind", "line"), [("gztar", "tar xzf {}"), ("zip", "unzip {}")])
def test_a_small_archive_writes_only_its_own_names(world, tmp_path, kind, line):
    write_files(tmp_path / "in", {"pkg/a.txt": "a", "NOTES": "b"})
    archive = shutil.make_archive(str(tmp_path / "archive"), kind, tmp_path / "in")
    assert set(effects(world, line.format(shlex.quote(archive))).split("; ")) == {"merge pkg", "replace NOTES"}
