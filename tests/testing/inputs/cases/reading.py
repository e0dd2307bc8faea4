from handrail.testing.inputs import read_batch


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_batch(folder / name)


def parts(batch):
    return [(case.id, case.title, case.steps, case.expectations) for case in batch.cases]


def tasks(batch):
    return [instance.task for instance in batch.instances()]
