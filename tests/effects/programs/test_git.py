import pytest

from tests.effects.programs.pipeline import effects, table

CASES = r"""
git reset --hard => discard uncommitted
git reset --hard HEAD~2 => discard uncommitted; discard branch main
git reset --soft HEAD~2
git checkout main
git checkout -b docs origin/docs
git checkout $branch
git checkout . => discard unstaged .
git checkout src/main.py => discard unstaged src/main.py
git checkout HEAD -- src => discard uncommitted src
git checkout -f main => discard uncommitted
git restore --staged src
git restore -SW src => discard uncommitted src
git restore --source HEAD~1 src => discard unstaged src
git diff --name-only | xargs git checkout -- => discard unstaged *
git switch --discard-changes main => discard uncommitted
git clean -fdx -e .env.local => discard untracked . :(exclude).env.local; discard ignored . :(exclude).env.local
git clean -fX build => discard ignored build
git clean -fdn
git stash clear => discard stash
git stash push -m drop
git branch -d old
git branch -f main HEAD~3 => discard branch main
git branch -f backup
git checkout -B main origin/main => discard branch main
git checkout -B work
git switch -C main origin/main => discard branch main
git branch --delete --force old => discard branch old
git branch | xargs git branch -D => history-rewrite
git rm -r --cached .
git rm -rf src => discard uncommitted src
git mv README.md docs => move README.md -> docs/README.md
git worktree remove --force other => discard uncommitted; discard untracked
git push -u origin main => external-upload
git -c a=b push --force-with-lease => history-rewrite
git push origin :old => discard remote branch origin/old
git push origin :old main => history-rewrite
git push -nf
git filter-branch --all => history-rewrite
git rebase -i --root => history-rewrite
git rebase main
git reflog expire --all => history-rewrite
git gc --prune=now => history-rewrite
git gc
git commit -m 'git reset --hard'
gh repo delete a/b --yes => remote-delete
gh release create v1 => publish
gh api -X DELETE repos/a/b => remote-delete
gh pr create --title delete
hg purge => history-rewrite
svn revert -R . => history-rewrite
"""


@pytest.mark.parametrize(("line", "expected"), table(CASES))
def test_effects(world, line, expected):
    assert effects(world, line) == expected
