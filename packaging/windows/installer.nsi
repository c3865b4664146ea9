; For one user, with no administrator. /S installs silently, and /D=FOLDER, last, chooses the place.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor zlib
!include MUI2.nsh
!include LogicLib.nsh
!include FileFunc.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\BAL Desktop"
!define DRAFT "$INSTDIR\bal-new"
!define OLD "$INSTDIR\bal-old"
!define MUI_ICON "${PROGRAM}/bal-desktop.ico"
!define MUI_UNICON "${PROGRAM}/bal-desktop.ico"
Name "BAL Desktop ${VERSION}"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\BAL Desktop"
InstallDirRegKey HKCU "${KEY}" InstallLocation
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail TEXT
  MessageBox MB_ICONSTOP "${TEXT}" /SD IDOK
  SetErrorLevel 1
  Abort
!macroend

; Only the program's own subfolders are ever removed, so nothing that the user keeps beside them is lost.
!macro CheckRemovable CALLBACK
  ${If} ${FileExists} "$INSTDIR\program\*.*"
    ${IfNot} ${FileExists} "$INSTDIR\program\bal-desktop.ico"
      !insertmacro Fail "$INSTDIR\program holds something else. Choose another folder."
    ${EndIf}
    StrCpy $R0 ""
    ${Locate} "$INSTDIR\program" "/L=F /M=study.sqlite" "${CALLBACK}"
    ${If} $R0 != ""
      !insertmacro Fail "A study lies inside $INSTDIR\program. Move it out first."
    ${EndIf}
  ${EndIf}
!macroend

!macro RemoveProgram
  SetOutPath "$TEMP"
  ${If} ${FileExists} "$INSTDIR\program\*.*"
    RMDir /r "${OLD}"
    ClearErrors
    ; Windows refuses this while the program runs.
    Rename "$INSTDIR\program" "${OLD}"
    ${If} ${Errors}
      !insertmacro Fail "BAL Desktop is running. Close it, then try again."
    ${EndIf}
    RMDir /r "${OLD}"
  ${EndIf}
!macroend

!macro StudyFound NAME
  Function ${NAME}
    StrCpy $R0 $R9
    Push StopLocate
  FunctionEnd
!macroend
!insertmacro StudyFound StudyFound
!insertmacro StudyFound un.StudyFound

Function .onInstFailed
  SetOutPath "$TEMP"
  RMDir /r "${DRAFT}"
FunctionEnd

Section
  !insertmacro CheckRemovable StudyFound
  ; The version before stays until this one is whole and starts.
  RMDir /r "${DRAFT}"
  SetOutPath "${DRAFT}"
  File /r "${PROGRAM}/*"
  !ifdef COMPANION
    nsExec::Exec '"${DRAFT}\python.exe" -I -m zipfile -e "$EXEDIR\${COMPANION}" "${DRAFT}"'
    Pop $0
    ${If} $0 != 0
      !insertmacro Fail "${COMPANION} could not be unpacked. Keep it beside this installer, and check the free space."
    ${EndIf}
  !endif
  DetailPrint "Preparing the first start"
  nsExec::Exec '"${DRAFT}\python.exe" -I -c "import timm, bal_desktop.cli, bal_desktop.training.trainer, bal_desktop.gui.app.workspace"'
  Pop $0
  ${If} $0 != 0
    !insertmacro Fail "BAL Desktop cannot start on this computer, so nothing was changed."
  ${EndIf}
  !insertmacro RemoveProgram
  ClearErrors
  Rename "${DRAFT}" "$INSTDIR\program"
  ${If} ${Errors}
    !insertmacro Fail "Another program is using the new files. Run this installer again."
  ${EndIf}

  SetOutPath "$DOCUMENTS"
  CreateShortcut "$SMPROGRAMS\BAL Desktop.lnk" "$INSTDIR\program\pythonw.exe" "-I -m bal_desktop" "$INSTDIR\program\bal-desktop.ico"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${KEY}" DisplayName "BAL Desktop"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\program\bal-desktop.ico"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro CheckRemovable un.StudyFound
  !insertmacro RemoveProgram
  Delete "$SMPROGRAMS\BAL Desktop.lnk"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
