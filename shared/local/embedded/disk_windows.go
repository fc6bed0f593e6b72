package embedded

import "golang.org/x/sys/windows"

func diskOf(folder string) (disk Disk, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &disk.FreeBytes, &disk.SizeBytes, nil)
	}
	return disk, err
}
